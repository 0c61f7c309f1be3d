package azure

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	origin    = "https://127.0.0.1:8443"
	elsewhere = "https://127.0.0.1:9443"
	setPath   = "/subscriptions/sub/resourceGroups/group/providers/Microsoft.Compute/virtualMachineScaleSets/web"
	poolPath  = "/subscriptions/sub/resourceGroups/group/providers/Microsoft.ContainerService/managedClusters/aks/agentPools/work"
	pollPath  = "/subscriptions/sub/providers/Microsoft.Compute/locations/westeurope/operations/1"
	theSecret = "hunter2~hunter2+"
)

// fake is an in-memory cloud that offers no more than azurerm needs. It opens no socket.
type fake struct {
	metadata, login, arm http.HandlerFunc

	mu      sync.Mutex
	signIns []seen
	calls   []seen // to arm
}

type seen struct {
	*http.Request
	body string
	at   time.Time
}

func newFake(arm http.HandlerFunc) *fake {
	return &fake{
		metadata: reply(200, cloudJSON("fake", origin, origin)),
		login:    reply(200, `{"access_token":"the-access-token"}`),
		arm:      arm,
	}
}

func cloudJSON(name, manager, login string) string {
	return fmt.Sprintf(`{"name":%q,"resourceManager":%q,"authentication":{"loginEndpoint":%q}}`, name, manager, login)
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body []byte
	if r.Body != nil {
		body, _ = io.ReadAll(r.Body)
	}
	f.mu.Lock()
	handler := f.metadata
	switch {
	case strings.HasPrefix(r.URL.Path, "/subscriptions/"):
		handler, f.calls = f.arm, append(f.calls, seen{r, string(body), time.Now()})
	case r.URL.Path != "/metadata/endpoints":
		handler, f.signIns = f.login, append(f.signIns, seen{r, string(body), time.Now()})
	}
	f.mu.Unlock()
	handler(w, r)
}

func (f *fake) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	f.ServeHTTP(w, r)
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	if w.Code == statusDropped {
		return nil, io.ErrUnexpectedEOF
	}
	response := w.Result()
	response.Request = r
	return response, nil
}

// statusDropped makes the fake drop the connection.
const statusDropped = 999

// reply answers with a status, a body and pairs of header names and values.
func reply(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Add(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func refuse(status int, code, message string, headers ...string) http.HandlerFunc {
	return reply(status, fmt.Sprintf(`{"error":{"code":%q,"message":%q}}`, code, message), headers...)
}

// inTurn answers with each handler once, and then with the last for ever.
func inTurn(handlers ...http.HandlerFunc) http.HandlerFunc {
	var mu sync.Mutex
	next := 0
	return func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		handler := handlers[min(next, len(handlers)-1)]
		next++
		mu.Unlock()
		handler(w, r)
	}
}

type env map[string]string

func (e env) get(name string) string { return e[name] }

// tryConnect connects with a client secret, unless changes say otherwise.
func tryConnect(t *testing.T, transport http.RoundTripper, changes env) (*Client, error) {
	t.Helper()
	e := env{
		"ARM_METADATA_HOSTNAME": "127.0.0.1:8443", "ARM_SUBSCRIPTION_ID": "sub", "ARM_TENANT_ID": "tenant",
		"ARM_CLIENT_ID": "client", "ARM_CLIENT_SECRET": theSecret, "ARM_USE_CLI": "false",
	}
	maps.Copy(e, changes)
	s, err := SettingsFromEnvironment(e.get)
	if err != nil {
		return nil, err
	}
	return Connect(t.Context(), s, Options{Transport: transport, Getenv: e.get})
}

func (f *fake) connect(t *testing.T, changes env) *Client {
	t.Helper()
	c, err := tryConnect(t, f, changes)
	must(t, err)
	return c
}

func onSet(method string) Request {
	return Request{Method: method, Path: setPath, APIVersion: ComputeAPIVersion, Doing: "updating scale set"}
}

func getSet(t *testing.T, c *Client) error {
	_, err := c.Get(t.Context(), onSet(http.MethodGet))
	return err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func failsWith(t *testing.T, err error, phrases ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", phrases)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("error lacks %q:\n%v", phrase, err)
		}
	}
}
