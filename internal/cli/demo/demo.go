// Package demo rolls a good image, a broken one and a degrading one through a scale set in a sandbox, with the
// provider's own resource.
package demo

import (
	"context"
	_ "embed" // for the scale set's configuration
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/cli/display"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/progress"
	"github.com/azscale/azscale/internal/provider/set"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/scaleset"
	"github.com/azscale/azscale/internal/vmss"
)

//go:embed set.json
var configuration string

const (
	group, name                 = "shop", "web" // as in the configuration
	firstImage, goodImage       = "1.0.0", "2.0.0"
	brokenImage, degradingImage = "3.0.0", "4.0.0"
	// plain and staged are the insides of a rollout block.
	plain  = `"healthy_deadline": "5m"`
	staged = `"stage": [{"through": "1", "bake": "15m"}], "metric_check": [{"name": "Percentage CPU", "aggregation": "Maximum", "max": 80}]`
)

// stage is the demo's resource, and what is on the screen about it.
type stage struct {
	screen   display.Screen
	resource lifecycle.Local

	progress *display.Progress
	// onRollback is the heading for the way back.
	onRollback string
}

// Run plays the demo in an empty sandbox whose clock runs at speed.
func Run(ctx context.Context, server *sandbox.Server, speed float64, screen display.Screen) error {
	screen.Say(display.Faint, "A local Azure is listening at %s, with its clock at %vx.", server.URL, speed)
	screen.Say(display.Faint, "Creating a scale set of 20 instances in 3 zones, on image %s...", firstImage)
	client, err := connect(ctx, server, speed)
	if err != nil {
		return err
	}
	s := &stage{screen: screen, progress: screen.NewProgress()}
	s.resource = lifecycle.Local{Azure: client, Resource: set.Resource{Resource: fields.LinuxScaleSet}, Progress: s.watch}
	if err := errors.Join(server.Inject("broken-image="+brokenImage), server.Inject("degrading-image="+degradingImage), s.create(ctx)); err != nil {
		return err
	}

	server.Reset()
	s.begin("1. Image " + goodImage + " is good. A canary goes first, then one zone at a time.")
	if err := s.apply(ctx, goodImage, plain); err != nil {
		return err
	}
	good := server.Record()

	server.Reset()
	s.begin("2. Image " + brokenImage + " boots, but never passes its health check.")
	if err := s.applyBad(ctx, brokenImage, plain, "The canary failed"); err != nil {
		return err
	}
	broken := server.Record()

	server.Reset()
	s.begin("3. Image " + degradingImage + " passes its health check, and minutes later eats the CPU.")
	screen.Say(display.Faint, "This time the canary must bake for 15 minutes, with CPU at 80%% or less.")
	if err := s.applyBad(ctx, degradingImage, staged, "The check failed"); err != nil {
		return err
	}

	s.begin("What the sandbox recorded")
	showFigures(screen, good, broken, server.Record())
	screen.Say(display.Normal, "")
	screen.Say(display.Faint, "Try your own configuration with: azscale sandbox run -- terraform apply")
	return nil
}

// connect reads none of the user's variables, so it cannot reach anything but the sandbox.
func connect(ctx context.Context, server *sandbox.Server, speed float64) (*azure.Client, error) {
	settings := azure.Settings{
		MetadataHost: server.Host, SubscriptionID: server.SubscriptionID,
		TenantID: server.TenantID, ClientID: server.ClientID, ClientSecret: server.ClientSecret,
	}
	variables := map[string]string{"AZSCALE_CLOCK_SPEED": strconv.FormatFloat(speed, 'f', -1, 64)}
	return azure.Connect(ctx, settings, azure.Options{Transport: server.Client().Transport, Getenv: func(name string) string { return variables[name] }})
}

// create makes the set, and waits until all of it serves.
func (s *stage) create(ctx context.Context) error {
	client := s.resource.Azure
	creation, err := client.Begin(ctx, azure.Request{
		Method: http.MethodPut, Path: azure.ScopePath(client.SubscriptionID(), group),
		APIVersion: "2023-07-01", Body: []byte(`{"location":"westeurope"}`), Doing: "creating",
	})
	if err != nil {
		return err
	}
	if err := creation.Wait(ctx); err != nil {
		return err
	}
	if err := s.apply(ctx, firstImage, plain); err != nil {
		return err
	}
	set := scaleset.Open(client, azure.ScaleSetID(client.SubscriptionID(), group, name))
	model, err := set.Model(ctx)
	if err != nil {
		return err
	}
	_, err = set.AwaitServing(ctx, model, time.Hour, vmss.Instance.IsMovable)
	return err
}

func (s *stage) apply(ctx context.Context, image, policy string) error {
	return s.resource.Apply(ctx, strings.NewReplacer("${var.image}", image, `"${var.rollout}"`, "{"+policy+"}").Replace(configuration))
}

// applyBad succeeds if the apply is stopped by the gate.
func (s *stage) applyBad(ctx context.Context, image, policy, failure string) error {
	s.onRollback = failure + ", so azscale rolls back to " + goodImage + "."
	err := s.apply(ctx, image, policy)
	if err == nil {
		return errors.New("image " + image + " passed the gate, which is a fault in azscale")
	}
	if _, stoppedByGate := errors.AsType[*rollout.Failure](err); !stoppedByGate || ctx.Err() != nil {
		return err
	}
	return nil
}

// begin writes a heading, under which the next rollout is drawn.
func (s *stage) begin(heading string) {
	s.screen.Say(display.Normal, "")
	s.screen.Say(display.Strong, "%s", heading)
	s.progress = s.screen.NewProgress()
}

func (s *stage) watch(_ context.Context, event progress.Event) {
	if event.Kind == progress.Started && event.IsRollback() {
		s.screen.Say(display.Caution, "%s", s.onRollback)
		s.progress = s.screen.NewProgress()
	}
	s.progress.Follow(event, s.resource.Azure.Clock().Now())
}
