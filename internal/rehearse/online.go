package rehearse

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"golang.org/x/sync/errgroup"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/scaleset"
	"github.com/azscale/azscale/internal/vmss"
)

// readOnly lets no request but a GET through to Resource Manager.
type readOnly struct{}

func (readOnly) Do(request *policy.Request) (*http.Response, error) {
	if method := request.Raw().Method; method != http.MethodGet {
		return nil, refusedWrite(method)
	}
	return request.Next()
}

type refusedWrite string

func (w refusedWrite) Error() string { return "a rehearsal only reads, and sends no " + string(w) }

// NonRetriable tells the SDK's pipeline to give up.
func (refusedWrite) NonRetriable() {}

// connect signs in as the provider would with an empty block.
func connect(ctx context.Context, options azure.Options, subscription string) (*azure.Client, error) {
	settings, err := azure.SettingsFromEnvironment(options.Getenv)
	if err != nil {
		return nil, err
	}
	if settings.SubscriptionID == "" {
		settings.SubscriptionID = subscription
	}
	options.Observer = readOnly{}
	client, err := azure.Connect(ctx, settings, options)
	if err != nil {
		return nil, err
	}
	return client, client.SignIn(ctx)
}

// reader copies a fleet from Azure.
type reader struct {
	*script
	client *azure.Client
	// held is what the state knows of each set, with the secrets that Azure never returns.
	held map[string]document.Object
	// unfinished has the hosts of the parts whose last rollout did not end.
	unfinished map[string]bool

	mu sync.Mutex
	fleet
}

func (s *script) read(ctx context.Context, client *azure.Client) (fleet, error) {
	r := &reader{script: s, client: client, held: s.setsInState(), unfinished: map[string]bool{}}
	r.fleet = fleet{sets: map[string]setCopy{}, clusters: map[string]clusterCopy{}, time: time.Now()}
	for _, p := range s.parts {
		if p.isUnfinished() {
			r.unfinished[strings.ToLower(p.hostID(p.before))] = true
		}
	}
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(8)
	for _, w := range s.wanted() {
		reads.Go(func() error {
			err := r.copy(ctx, w)
			if azure.IsNotFound(err) && !w.required {
				return nil
			}
			if err != nil {
				return fmt.Errorf("copying what %s changes: %w", w.by.Address, err)
			}
			return nil
		})
	}
	err := reads.Wait()
	return r.fleet, err
}

func (r *reader) copy(ctx context.Context, w wanted) error {
	if w.is(clusterType) {
		return r.copyCluster(ctx, w)
	}
	var ids []azure.ID
	if w.is(setType) {
		id, err := azure.ParseScaleSetID(w.id)
		if err != nil {
			return err
		}
		ids = append(ids, id)
	} else {
		listed, err := scaleset.List(ctx, r.client, azure.SubscriptionOf(w.id), w.id[strings.LastIndex(w.id, "/")+1:])
		if err != nil {
			return err
		}
		for _, set := range listed {
			ids = append(ids, set.ID)
		}
	}
	for _, id := range ids {
		set, err := r.readSet(ctx, id, w)
		if err != nil {
			return err
		}
		r.mu.Lock()
		r.sets[strings.ToLower(id.String())] = set
		r.mu.Unlock()
	}
	return nil
}

func (r *reader) readSet(ctx context.Context, id azure.ID, w wanted) (setCopy, error) {
	snapshot, err := scaleset.Open(r.client, id).Read(ctx)
	if err != nil {
		return setCopy{}, err
	}
	set, tag := setCopy{doc: snapshot.Model.Doc, machines: []document.Object{}}, snapshot.Model.Revision
	if r.unfinished[strings.ToLower(w.id)] && (tag.Secrets != "" || tag.ExtensionDigest != "") {
		// The tag's digest is of the real secrets, so with stand-ins the provider would begin afresh.
		return setCopy{}, fmt.Errorf("%s is part of the way through a change of secrets, which cannot be played", id.Name)
	}
	set.doc["id"] = id.String()
	if tag.Exists() {
		set.doc.Ensure("tags")[fields.RevisionTag] = tag.String()
	}
	r.mask.document(set.doc)
	r.addSecrets(set.doc, r.held[strings.ToLower(id.String())])
	busy := snapshot.Leaving > 0 || snapshot.AzureIsUpgrading
	for _, instance := range snapshot.Instances {
		machine := instance.Doc.Clone()
		r.mask.document(machine)
		set.machines = append(set.machines, machine)
		busy = busy || instance.IsUpdating() || vmss.Provisioning(instance.Doc) == "creating"
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if busy {
		r.verdict.assume("Work was under way in " + id.Name + ". The copy takes it as finished.")
	}
	if snapshot.HidesProtection {
		r.verdict.assume("Azure does not say which instances of " + id.Name + " are protected. None is in the copy.")
	}
	if snapshot.Time.After(r.time) {
		r.time = snapshot.Time
	}
	return set, nil
}

func (r *reader) copyCluster(ctx context.Context, w wanted) error {
	path := (&url.URL{Path: w.id}).EscapedPath()
	answer, err := r.client.Get(ctx, azure.Request{Path: path, APIVersion: azure.AKSAPIVersion, Doing: "reading cluster"})
	if err != nil {
		return err
	}
	cluster := clusterCopy{sets: map[string]setCopy{}}
	if cluster.doc, err = document.Parse(answer.Body); err != nil {
		return err
	}
	cluster.doc["id"] = w.id
	pools, err := r.client.List(ctx, azure.Request{Path: path + "/agentPools", APIVersion: azure.AKSAPIVersion, Doing: "listing the node pools"})
	if err != nil {
		return err
	}
	sets, err := scaleset.List(ctx, r.client, azure.SubscriptionOf(w.id), cluster.doc.Text("properties.nodeResourceGroup"))
	if err != nil {
		return err
	}
	for _, set := range sets {
		name, _ := set.Model.Doc.Object("tags")[fields.AKSPoolTag].(string)
		if cluster.sets[strings.ToLower(name)], err = r.readSet(ctx, set.ID, w); err != nil {
			return err
		}
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	for _, listed := range pools {
		pool, err := document.Parse(listed)
		if err != nil {
			return err
		}
		if cluster.sets[strings.ToLower(pool.Text("name"))].doc == nil {
			return fmt.Errorf("pool %s runs on no scale set that can be read, so its nodes cannot be copied", pool.Text("name"))
		}
		if !pool.Is("properties.provisioningState", "Succeeded", "Failed") {
			r.verdict.assume("Work was under way in pool " + pool.Text("name") + ". The copy takes it as finished.")
		}
		cluster.pools = append(cluster.pools, pool)
	}
	r.clusters[strings.ToLower(w.id)] = cluster
	return nil
}

// addSecrets puts in what Azure withholds, so that sending it again is no change.
func (r *reader) addSecrets(doc, held document.Object) {
	const guest = fields.ProfilePath + ".osProfile"
	for _, path := range []string{guest + ".adminPassword", guest + ".customData", guest + ".windowsConfiguration.additionalUnattendContent"} {
		if held.Has(path) {
			doc.Copy(held, path)
		}
	}
	r.mask.ensurePassword(doc)
	for _, extension := range doc.Objects(fields.ExtensionsPath) {
		for _, twin := range held.Objects(fields.ExtensionsPath) {
			if twin.Is("name", extension.Text("name")) && twin.Has(fields.ProtectedSettingsPath) {
				extension.Copy(twin, fields.ProtectedSettingsPath)
			}
		}
	}
}
