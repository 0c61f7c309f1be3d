package scaleset

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/vmss"
)

// A list may leave out health, extensions and disks, and a Flexible set's has no protection. Those take a request for
// each instance. Resource Manager allows 25 reads a second, so a thousand cannot be asked at every look.
const (
	// maxViewAge is how old an instance's own view may get before a look waits for a new one.
	maxViewAge = 2 * time.Minute
	// viewsInTurn is how many of the oldest views a look renews besides, if the buckets have spareReads left.
	viewsInTurn = 50
	spareReads  = 12
	// readsPerWorker and maxWorkers set how many reads are under way at once.
	readsPerWorker = 16
	maxWorkers     = 16
)

// notAnInstance is how Azure refuses, with a 400, to read an instance that has left the set.
var notAnInstance = regexp.MustCompile(`(?i)not an active virtual machine scale set vm`)

// readings are what a set's instances have said when asked one by one.
type readings struct {
	// views and protections are by instance ID.
	views       map[string]ownView
	protections map[string]document.Object
	// servesViews and servesProtection are true once Azure has answered such a read for any instance.
	servesViews, servesProtection bool
}

// ownView is an instance view that was read by itself.
type ownView struct {
	// view is nil if Azure had none to give.
	view document.Object
	at   time.Time
	// listed is the state that the list gave the instance then. The view holds only while that does.
	listed string
}

func listedState(doc document.Object) string {
	return fmt.Sprint(vmss.Provisioning(doc), doc.Get(vmss.ViewPath+".statuses"))
}

// attention names the instances whose earlier readings will not do.
type attention struct{ views, protections map[string]bool }

// complete returns the listed documents with what the list left out, less those of instances that have gone.
func (s *Set) complete(ctx context.Context, listed []document.Object, model vmss.Model, closely attention) ([]document.Object, error) {
	now := s.client.Clock().Now()
	if err := s.readViews(ctx, s.viewsDue(listed, vmss.SpecOf(model.Doc), closely, now)); err != nil {
		return nil, err
	}
	if fields.IsFlexible(model.Doc) {
		due := slices.DeleteFunc(slices.Clone(listed), func(doc document.Object) bool {
			_, known := s.readings.protections[vmss.InstanceID(doc)]
			return known && !closely.protections[vmss.InstanceID(doc)]
		})
		if err := s.readProtections(ctx, due); err != nil {
			return nil, err
		}
	}
	var docs []document.Object
	for _, doc := range listed {
		if doc = s.readings.completed(doc); doc != nil {
			docs = append(docs, doc)
		}
	}
	return docs, nil
}

// viewsDue picks the instances to ask for their own view now.
func (s *Set) viewsDue(listed []document.Object, spec vmss.Spec, closely attention, now time.Time) []document.Object {
	var due, optional []document.Object
	for _, doc := range listed {
		id, gaps := vmss.InstanceID(doc), spec.ViewGaps(doc)
		own, known := s.readings.views[id]
		switch {
		case len(gaps) == 0:
			delete(s.readings.views, id)
		case vmss.IsBusy(vmss.Provisioning(doc)) && (known || !slices.Contains(gaps, "disks")):
			// No view makes a busy instance count as serving. It is asked when that has ended.
			if known {
				own.listed = ""
				s.readings.views[id] = own
			}
		case !known || own.listed != listedState(doc):
			due = append(due, doc)
		case own.view != nil && !own.view.Has("disks") && slices.Equal(gaps, []string{"disks"}):
			// Its own view says no more.
		case closely.views[id] || now.Sub(own.at) >= maxViewAge || vmss.ShowsTrouble(own.view):
			due = append(due, doc)
		case s.client.Affords(http.MethodGet, viewRoute(doc), spareReads):
			optional = append(optional, doc)
		}
	}
	slices.SortStableFunc(optional, func(a, b document.Object) int {
		return s.readings.views[vmss.InstanceID(a)].at.Compare(s.readings.views[vmss.InstanceID(b)].at)
	})
	if len(optional) == 0 {
		return due
	}
	// Views that will soon be too old are renewed while reads are to spare, so that they do not hold up a verdict later.
	ageing := slices.IndexFunc(optional, func(doc document.Object) bool {
		return now.Sub(s.readings.views[vmss.InstanceID(doc)].at) < maxViewAge/2
	})
	if ageing < 0 {
		ageing = len(optional)
	}
	spare := s.client.Spare(http.MethodGet, viewRoute(optional[0])) - len(due)
	return append(due, optional[:max(0, min(len(optional), max(viewsInTurn, ageing), spare))]...)
}

func viewRoute(doc document.Object) string {
	return (&url.URL{Path: doc.Text("id")}).EscapedPath() + "/instanceView"
}

func (s *Set) readViews(ctx context.Context, docs []document.Object) error {
	at := s.client.Clock().Now()
	views, err := s.readEach(ctx, docs, &s.readings.servesViews, func(doc document.Object) azure.Request {
		request := s.request("reading the instance view", "")
		request.Path = viewRoute(doc)
		return request
	})
	if err != nil {
		return err
	}
	if s.readings.views == nil {
		s.readings.views = map[string]ownView{}
	}
	for i, doc := range docs {
		s.readings.views[vmss.InstanceID(doc)] = ownView{view: views[i], at: at, listed: listedState(doc)}
	}
	return nil
}

// readProtections asks the set's child resources, the only place where Azure keeps a Flexible machine's protection.
func (s *Set) readProtections(ctx context.Context, docs []document.Object) error {
	children, err := s.readEach(ctx, docs, &s.readings.servesProtection, func(doc document.Object) azure.Request {
		return s.request("reading the protection of", instanceRoute(vmss.InstanceID(doc)))
	})
	if err != nil {
		return err
	}
	if s.readings.protections == nil {
		s.readings.protections = map[string]document.Object{}
	}
	for i, doc := range docs {
		// One that seems to have gone keeps the protection that it had.
		if _, known := s.readings.protections[vmss.InstanceID(doc)]; children[i] != nil || !known {
			s.readings.protections[vmss.InstanceID(doc)] = children[i].Object(vmss.ProtectionPath)
		}
	}
	return nil
}

func instanceRoute(id string) string { return "/virtualMachines/" + url.PathEscape(id) }

// readEach makes one read for each instance. The answer is nil for one that has gone, and for all if Azure lacks
// the route. That is believed only while it has served none of them.
func (s *Set) readEach(ctx context.Context, docs []document.Object, served *bool, request func(document.Object) azure.Request) ([]document.Object, error) {
	answers, refusals := make([]document.Object, len(docs)), make([]error, len(docs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(1+len(docs)/readsPerWorker, maxWorkers))
	for i, doc := range docs {
		group.Go(func() (err error) {
			switch answers[i], err = s.get(ctx, request(doc)); {
			case azure.IsNotFound(err), azure.Mentions(err, notAnInstance):
			case azure.IsUnsupported(err):
				refusals[i] = err
			default:
				return err
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if *served = *served || slices.ContainsFunc(answers, func(answer document.Object) bool { return answer != nil }); *served {
		return answers, cmp.Or(refusals...)
	}
	return answers, nil
}

// completed returns a listed document with what the instance has said itself, or nil if it has gone.
func (r readings) completed(listed document.Object) document.Object {
	own, asked := r.views[vmss.InstanceID(listed)]
	protection := r.protections[vmss.InstanceID(listed)]
	if !asked && protection == nil {
		return listed
	}
	doc := listed.Clone()
	if protection != nil {
		doc.Set(vmss.ProtectionPath, protection)
	}
	switch {
	case own.view != nil:
		view := maps.Clone(own.view)
		if own.listed != listedState(listed) {
			// It is busy, so the list is the newer.
			maps.Copy(view, listed.Object(vmss.ViewPath))
		}
		doc.Set(vmss.ViewPath, view)
	case asked && (r.servesViews || !listed.Has(vmss.ViewPath)) && !vmss.IsBusy(vmss.Provisioning(listed)):
		return nil
	}
	return doc
}
