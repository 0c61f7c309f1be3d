package arm

import (
	"fmt"
	"net/http"
	"time"
)

// Error is a refusal or a failure in ARM's shape.
type Error struct {
	Status  int      `json:"-"`
	Code    string   `json:"code"`
	Message string   `json:"message"`
	Target  string   `json:"target,omitempty"`
	Details []*Error `json:"details,omitempty"`
	// Bare leaves out the "error" wrapper, as AKS does.
	Bare bool `json:"-"`
	// RetryAfter is in sandbox time.
	RetryAfter time.Duration `json:"-"`
}

// Errorf makes an Error. The status does not matter for one that ends an operation.
func Errorf(status int, code, format string, args ...any) *Error {
	return &Error{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Code + ": " + e.Message }

// At names the property that the error is about, and returns the error.
func (e *Error) At(target string) *Error {
	e.Target = target
	return e
}

// InvalidParameter refuses the value of a property.
func InvalidParameter(target, format string, args ...any) *Error {
	return Errorf(http.StatusBadRequest, "InvalidParameter", format, args...).At(target)
}

// BadRequest refuses a request that cannot be carried out as it stands.
func BadRequest(format string, args ...any) *Error {
	return Errorf(http.StatusBadRequest, "BadRequest", format, args...)
}

// NotAllowed refuses a request that the resource's kind or state rules out.
func NotAllowed(format string, args ...any) *Error {
	return Errorf(http.StatusConflict, "OperationNotAllowed", format, args...)
}

// ResourceNotFound is ARM's answer for a missing top-level resource, such as
// "Microsoft.Compute/virtualMachineScaleSets/web".
func ResourceNotFound(typeAndName, group string) *Error {
	return Errorf(http.StatusNotFound, "ResourceNotFound",
		"The Resource '%s' under resource group '%s' was not found.", typeAndName, group)
}

// ParentNotFound is ARM's answer for a child of a missing resource.
func ParentNotFound(parent string) *Error {
	return Errorf(http.StatusNotFound, "ParentResourceNotFound",
		"The operation cannot be performed on a nested resource. Parent resource '%s' not found.", parent)
}

// LocationRequired refuses a new resource that names no location.
func LocationRequired() *Error {
	return Errorf(http.StatusBadRequest, "LocationRequired", "The location property is required for this definition.")
}

func (e *Error) body() any {
	if e.Bare {
		return e
	}
	return Doc{"error": e}
}
