package azure

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// IsNotFound reports whether the resource asked for, its parent or its group does not exist.
// Callers forget such a resource, so a 404 that could mean anything else does not count.
func IsNotFound(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.stage == requesting && e.Status == http.StatusNotFound && !e.foreign &&
		!e.hasCode("SubscriptionNotFound", "InvalidSubscriptionId", "MissingSubscription", "MissingSubscriptionRegistration",
			"InvalidResourceType", "InvalidResourceNamespace", "NoRegisteredProviderFound", "InvalidApiVersionParameter")
}

// IsPreconditionFailed reports whether the request's IfMatch or IfNoneMatch did not hold. Unless
// IsRefused too, the write that broke the condition may be an earlier try of this very request.
func IsPreconditionFailed(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.stage == requesting && e.Status == http.StatusPreconditionFailed
}

// IsBusy reports whether Azure refused the request only because another operation is running.
func IsBusy(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && IsRefused(e) && e.isBusy()
}

// IsBeingDeleted reports whether AKS refused a write because a deletion has begun, after which it takes
// nothing but another. Callers go on to delete, so a refusal that merely mentions deleting does not count.
func IsBeingDeleted(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && IsRefused(e) && e.hasCode("OperationNotAllowed") && deleteOnlyWords.MatchString(e.Message)
}

// IsUnanswered reports whether a request was not sent again because it may have been accepted: no answer came,
// or a server error did. Only a look at the resource can tell.
func IsUnanswered(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.stage == requesting && !e.refused && e.isOutage()
}

// IsPreempted reports whether a later operation ended this one. Its change may have been applied.
func IsPreempted(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.hasCode("OperationPreempted")
}

// IsRefused reports whether Azure certainly did not accept the request. It is false for a 4xx
// that follows a try whose outcome is unknown, and for an operation that failed after it began.
func IsRefused(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.refused && (e.stage == requesting || e.stage == connecting)
}

// IsRejection reports whether Azure found fault with what was asked, by refusing it or by failing its
// operation. Trouble with the connection, the credentials or the request rate is not that.
func IsRejection(err error) bool {
	e, ok := errors.AsType[*Error](err)
	refusal := ok && e.stage == requesting && (e.Status == http.StatusBadRequest || e.Status == http.StatusConflict)
	return ok && (e.stage == operating || refusal && !e.foreign && !e.isBusy() && !e.isThrottled())
}

// IsRejectedWrite is [IsRejection] for a request that was to change something.
func IsRejectedWrite(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && !e.reading && IsRejection(e)
}

// IsInstanceFailure reports whether an operation failed over what went wrong inside a machine.
func IsInstanceFailure(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.stage == operating && e.has(func(d Detail) bool {
		return strings.HasPrefix(d.Code, "VM") || strings.HasPrefix(d.Code, "OSProvisioning")
	})
}

// IsExtensionFailure reports whether an operation did its work, and failed only in the extensions that ran afterwards.
func IsExtensionFailure(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.stage == operating && strings.HasPrefix(e.Code, "VMExtension") &&
		!e.has(func(d Detail) bool { return !strings.HasPrefix(d.Code, "VMExtension") })
}

// Mentions reports whether a pattern is in the code or the message of Azure's error, or of a detail of it.
func Mentions(err error, pattern *regexp.Regexp) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.has(func(d Detail) bool { return pattern.MatchString(d.Code) || pattern.MatchString(d.Message) })
}

// isRefusal reports whether this one try certainly had no effect.
func (e *Error) isRefusal() bool {
	return e.stage == connecting || e.Status/100 == 4 && e.Status != http.StatusRequestTimeout
}

func (e *Error) isThrottled() bool {
	return e.Status == http.StatusTooManyRequests || e.Status == http.StatusConflict && e.hasCode("TooManyRequests")
}

func (e *Error) isOutage() bool {
	return e.dropped || e.Status == http.StatusRequestTimeout ||
		e.Status/100 == 5 && e.Status != http.StatusNotImplemented && e.Status != http.StatusHTTPVersionNotSupported
}

// OperationNotAllowed is the code of busy resources and of permanent refusals alike, so only the
// words tell them apart.
var (
	busyWords       = regexp.MustCompile(`(?i)concurrent (request|operation)|\bin[ -]?progress|\bongoing\b|another operation`)
	notBusyWords    = regexp.MustCompile(`(?i)\bno (\w+ ){0,3}(in[ -]?progress|ongoing)|\bnot in[ -]?progress|marked for deletion|being deleted`)
	deleteOnlyWords = regexp.MustCompile(`(?i)\bonly\b[^.]*\bdelet`)
)

// isBusy reports whether the request ran into another operation, and can succeed once that ends.
func (e *Error) isBusy() bool {
	if e.Status != http.StatusConflict {
		return false
	}
	return e.hasCode("EtagMismatch", "AnotherOperationInProgress", "ConflictingConcurrentWriteNotAllowed", "RetryableError") ||
		e.has(func(d Detail) bool { return busyWords.MatchString(d.Message) && !notBusyWords.MatchString(d.Message) })
}

// mayBeBusy reports whether a conflict has the code of overlapping requests, in words that do not settle it.
func (e *Error) mayBeBusy() bool {
	return e.Status == http.StatusConflict && e.hasCode("Conflict") && !notBusyWords.MatchString(e.Message)
}

func (e *Error) hasCode(codes ...string) bool {
	return e.has(func(d Detail) bool {
		return slices.ContainsFunc(codes, func(code string) bool { return strings.EqualFold(code, d.Code) })
	})
}

// has reports whether the error, or any detail nested in it, matches.
func (e *Error) has(matches func(Detail) bool) bool {
	var search func(Detail) bool
	search = func(d Detail) bool { return matches(d) || slices.ContainsFunc(d.Details, search) }
	return search(Detail{Code: e.Code, Message: e.Message, Target: e.Target, Details: e.Details})
}

// nextStep says what the user can do about the error.
func (e *Error) nextStep() string {
	switch {
	case e.advice != "":
		return e.advice
	case e.stage == polling:
		return "The operation may still be running in Azure. Run the command again to pick up from what it did."
	case errors.Is(e.cause, context.Canceled):
		return "Run the command again to continue."
	case e.dropped:
		return "Check the network and any proxy, then run the command again."
	case errors.Is(e.cause, context.DeadlineExceeded):
		return "Run the command again, with a longer timeout if one is set."
	case e.foreign || e.Status/100 == 3:
		return "This does not look like an answer from Azure. Check the proxy, environment and metadata_host."
	case e.isThrottled():
		return "Azure is limiting requests. Find what else is calling it in this subscription, or try again later."
	case e.isBusy() || e.hasCode("OperationPreempted"):
		return "Let the other operation on this resource finish, then run the command again."
	}
	return e.remedy()
}

// remedy is the next step for an error that Azure itself reported.
func (e *Error) remedy() string {
	switch {
	case e.hasCode("SubscriptionNotFound", "InvalidSubscriptionId", "InvalidAuthenticationTokenTenant"):
		return "Check subscription_id, and that it belongs to the tenant you signed in to."
	case e.hasCode("MissingSubscriptionRegistration"):
		return "Register the namespace once with `az provider register --namespace NAME`."
	case e.hasCode("RequestDisallowedByPolicy"):
		return "Change the configuration to meet the policy, or ask its owner for an exemption."
	case e.hasCode("ScopeLocked"):
		return "Remove the management lock, then run the command again."
	case e.hasCode("AllocationFailed", "ZonalAllocationFailed", "OverconstrainedAllocationRequest", "OverconstrainedZonalAllocationRequest", "SkuNotAvailable"):
		return "Azure has no room for this size there. Try again later, or choose another size or zone."
	case e.has(func(d Detail) bool { return strings.Contains(strings.ToLower(d.Code+d.Message), "quota") }):
		return "Ask for a higher quota, or use fewer or smaller instances."
	case e.hasCode("PropertyChangeNotAllowed"):
		return "Azure cannot change this in place. Undo the change, or replace the resource."
	case e.Status == http.StatusUnauthorized:
		return "Azure rejected the token. Check tenant_id and environment, and sign in again."
	case e.Status == http.StatusForbidden:
		return "Give the identity a role that allows this action on that scope. A new role can take some minutes to work."
	case e.Status == http.StatusNotFound:
		return "Check the name, the resource group and the subscription."
	case e.Status == http.StatusPreconditionFailed:
		return "Something else changed the resource meanwhile. Run the command again."
	case e.Status/100 == 4:
		return "Correct what the message names, then run the command again."
	case e.stage == operating:
		return "Correct the cause that Azure names. The resource's activity log has more."
	case e.Status != 0:
		return "Try again later. If it goes on, check Azure's service health."
	}
	return ""
}
