package scaleset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/revision"
	"github.com/azscale/azscale/internal/vmss"
)

// Write makes an edit to everything but the extensions, and waits for Azure to take it in. It sends
// nothing if there is nothing to change. sent is true if Azure may have stored the edit, even with an error.
func (s *Set) Write(ctx context.Context, model vmss.Model, edit vmss.Edit) (sent bool, err error) {
	if edit.Write(model).Body == nil {
		return false, nil
	}
	// What is sent whole must be fresh, since not every write of someone else's moves the ETag.
	if model, err = s.Model(ctx); err != nil {
		return false, err
	}
	if edit.Removals(model).Body == nil {
		return s.update(ctx, model, edit, vmss.Edit.Write)
	}
	if sent, err = s.update(ctx, model, edit, vmss.Edit.Removals); err != nil {
		return sent, err
	}
	if model, err = s.Model(ctx); err == nil {
		_, err = s.update(ctx, model, edit, vmss.Edit.Write)
	}
	return true, err
}

// WriteRevision changes nothing but the tag.
func (s *Set) WriteRevision(ctx context.Context, model vmss.Model, tag revision.Revision) error {
	_, err := s.Write(ctx, model, vmss.Edit{Patch: func(document.Object) {}, Revision: tag})
	if azure.IsInstanceFailure(err) {
		return nil // an instance's old error, repeated by a write that was stored
	}
	return err
}

// update sends the write that it makes of the model, if any. It starts again if someone else has written
// since, or is at it now: not every write of theirs moves the ETag.
func (s *Set) update(ctx context.Context, model vmss.Model, edit vmss.Edit, writeFor func(vmss.Edit, vmss.Model) vmss.Write) (sent bool, err error) {
	for setbacks := new(azure.Setbacks); ; {
		write := writeFor(edit, model)
		if write.Body == nil {
			return sent, nil
		}
		if edit.Veto != nil {
			if err := edit.Veto(model); err != nil {
				return sent, err
			}
		}
		request := s.request("updating scale set", "")
		request.IfMatch, request.FailIfBusy = model.ETag, true
		err := s.write(ctx, write.Method, request, write.Body)
		sent = sent || !azure.IsRefused(err)
		wait, again := setbacks.After(err)
		if !again {
			return sent, err
		}
		if model, err = s.modelAfter(ctx, wait); err != nil {
			return sent, err
		}
	}
}

func (s *Set) modelAfter(ctx context.Context, wait time.Duration) (vmss.Model, error) {
	if err := s.pause(ctx, wait); err != nil {
		return vmss.Model{}, err
	}
	return s.Model(ctx)
}

// AwaitModel reads the set again until a model is as expected, for as long as reads can lag. It returns the last.
func (s *Set) AwaitModel(ctx context.Context, model vmss.Model, isExpected func(vmss.Model) bool) (_ vmss.Model, err error) {
	for waited := time.Duration(0); err == nil && !isExpected(model) && waited < vmss.MaxReadLag; waited += followEvery {
		model, err = s.modelAfter(ctx, followEvery)
	}
	return model, err
}

// ErrExists means that a set cannot be created because there is one of that name.
var ErrExists = errors.New("it exists already")

// partingRead is how long an interrupted creation goes on asking whose set it has found.
const partingRead = 15 * time.Second

// Create makes the set, once one of that name that is being deleted has gone, and waits for Azure to provision it.
// sent is as for [Set.Write].
func (s *Set) Create(ctx context.Context, doc document.Object, tag revision.Revision) (sent bool, err error) {
	existing, err := s.Model(ctx)
	for waited := time.Duration(0); err == nil && existing.IsBeingDeleted() && waited < azurePatience; waited += followEvery {
		existing, err = s.modelAfter(ctx, followEvery)
	}
	if err == nil {
		return false, ErrExists
	} else if !azure.IsNotFound(err) {
		return false, err
	}
	body := doc.Clone()
	body.Ensure("tags")[fields.RevisionTag] = tag.String()
	request := s.request("creating scale set", "")
	request.IfNoneMatch = "*"
	if err = s.put(ctx, request, body); !azure.IsPreconditionFailed(err) {
		return !azure.IsRefused(err), err
	}
	// The set that is in the way is ours if only the answer to an earlier try was lost.
	model, err := s.Model(ctx)
	if err != nil && ctx.Err() != nil {
		// Without the answer it would be left out of the state.
		parting, cancel := context.WithTimeout(context.WithoutCancel(ctx), partingRead)
		defer cancel()
		model, err = s.Model(parting)
	}
	if err != nil || model.Revision.ID != tag.ID {
		return false, errors.Join(ErrExists, err)
	}
	request.IfNoneMatch = ""
	return true, s.put(ctx, request, body)
}

func (s *Set) put(ctx context.Context, request azure.Request, body document.Object) error {
	return s.write(ctx, http.MethodPut, request, body)
}

func (s *Set) write(ctx context.Context, method string, request azure.Request, body document.Object) (err error) {
	if request.Body, err = json.Marshal(body); err != nil {
		return fmt.Errorf("%s %s: %w", request.Doing, s.ID, err)
	}
	err = s.send(ctx, method, request)
	if azure.IsPreempted(err) {
		// The model was stored when Azure accepted it, and the later operation carries it on.
		return nil
	}
	return err
}

func (s *Set) send(ctx context.Context, method string, request azure.Request) error {
	request.Method = method
	operation, err := s.client.Begin(ctx, request)
	if err != nil {
		return err
	}
	return operation.Wait(ctx)
}

// WriteExtension makes one request and waits for Azure to take it in.
func (s *Set) WriteExtension(ctx context.Context, write vmss.ExtensionWrite) error {
	below := "/extensions/" + url.PathEscape(write.Name)
	if write.Entry == nil {
		return s.remove(ctx, s.request("deleting extension", below))
	}
	properties := write.Entry.Object("properties").Clone()
	properties.Delete("provisioningState")
	return s.put(ctx, s.request("writing extension", below), document.Object{"name": write.Name, "properties": properties})
}
