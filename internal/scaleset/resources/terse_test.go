package resources_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/sandbox/record"
)

// terse is an Azure that leaves out what it does not promise.
type terse struct {
	next http.RoundTripper
	// paths are left out of every instance.
	paths []string
}

func (t terse) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	for name := range response.Header {
		if name == "Date" || name == "Etag" || name == "Retry-After" || strings.HasPrefix(name, "X-Ms-") {
			response.Header.Del(name)
		}
	}
	body, _ := io.ReadAll(response.Body)
	if doc, err := document.Parse(body); err == nil {
		doc.Delete("etag")
		for _, instance := range doc.Objects("value") {
			for _, path := range t.paths {
				instance.Delete(path)
			}
		}
		body, _ = json.Marshal(doc)
	}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return response, nil
}

func TestAzureThatSaysLess(t *testing.T) {
	for name, paths := range map[string][]string{
		"no own model":     {"sku", "resources", "properties.storageProfile", "properties.hardwareProfile", "properties.timeCreated"},
		"no view in lists": {"properties.instanceView", "properties.provisioningState"},
		"no times":         {"properties.instanceView.disks", "properties.instanceView.vmHealth.status.time", "properties.timeCreated"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, nil, func(w *world) {
				w.transport = terse{w.Sandbox, paths}
				w.client = w.connect()
				m := w.web(3)
				m.image("2.0.0")
				m.apply()
				m.warned("3 will lose their OS disk")
				equal(w, "disks lost", w.delivered().DisksLost, 3)

				m.customData("two")
				m.killApply(atWrite(4))
				m.apply()
				equal(w, "custom data", w.delivered().Model.CustomData, record.Digest("two"))

				agent := w.agent("agent")
				agent.killApply(atWrite(2))
				agent.apply()
				equal(w, "extensions", running(w.delivered().Live()[2].Runs), "agent")
				agent.plans(lifecycle.NoChange)

				w.Fault("broken-image=3.0.0")
				m.image("3.0.0")
				m.applyFails("rolled back")
				equal(w, "most down", w.delivered().MostUnavailable, 1)
			})
		})
	}
}
