// Package lifecycle is what a resource does when it is planned, applied and refreshed, said without
// Terraform's plugin protocol. The provider adapts it, and tests can drive it directly.
package lifecycle

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/coord"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/progress"
	"github.com/azscale/azscale/internal/rolloutblock"
	"github.com/azscale/azscale/internal/scaleset"
)

// Resource is a resource type. A planned value holds the configuration's write-only arguments, and
// the caller takes them out of every value that it gets back.
type Resource interface {
	Definition() fields.Resource
	// Plan amends what the table has planned, and warns of what it will do. prior is null at creation.
	Plan(ctx context.Context, call *Call, prior State, planned cty.Value) (Plan, error)
	// Create returns a state with its error if the resource exists all the same. Terraform then taints it.
	// See [Interrupted] for the way round that.
	Create(ctx context.Context, call *Call, planned cty.Value) (State, error)
	// Read returns a null state if the resource is gone.
	Read(ctx context.Context, call *Call, prior State) (State, error)
	// Update returns, with its error, the state that holds what did happen. A null one keeps prior.
	Update(ctx context.Context, call *Call, prior State, planned cty.Value) (State, error)
	Delete(ctx context.Context, call *Call, prior State) error
}

// Adopter is a resource that can take over one that exists already.
type Adopter interface {
	Resource
	// IDPattern is the resource's ID with each part of its identity named in braces.
	IDPattern() string
	// Import makes the state for an ID that fits the pattern. Read follows.
	Import(ctx context.Context, call *Call, id string) (State, error)
	// Move converts another resource type's state, offline. It returns a null state for a type that it
	// does not know. Read follows.
	Move(sourceType string, source json.RawMessage) (State, error)
}

// Lister is a resource that `terraform query` can find.
type Lister interface {
	Adopter
	// Filter has a row for each argument of a list block.
	Filter() fields.Resource
	// List returns IDs that fit the pattern, in a steady order.
	List(ctx context.Context, call *Call, filter cty.Value) ([]string, error)
}

// Invocable is what Terraform calls an action: work that it starts on request, and of which it keeps no state.
type Invocable interface {
	Definition() fields.Resource
	Validator
	// Plan warns of what Invoke will do.
	Plan(ctx context.Context, call *Call, config cty.Value) error
	Invoke(ctx context.Context, call *Call, config cty.Value) error
}

// Validator is a resource with rules that its table cannot state. Unknown values must pass.
type Validator interface {
	Validate(config cty.Value) []fields.Problem
}

// Defined is anything that a block of the configuration declares.
type Defined interface{ Definition() fields.Resource }

// Validate finds the mistakes in a configuration.
func Validate(resource Defined, config cty.Value) error {
	if err := ValidateBlock(resource.Definition(), config); err != nil {
		return err
	}
	if validator, ok := resource.(Validator); ok {
		return Refuse(validator.Validate(config))
	}
	return nil
}

// ValidateBlock finds the mistakes that a definition alone shows.
func ValidateBlock(definition fields.Resource, config cty.Value) error {
	problems := definition.Validate(config)
	if _, rolls := definition.Row("rollout"); rolls && len(problems) == 0 {
		problems = rolloutblock.Validate(config)
	}
	return Refuse(problems)
}

// DataSource reads something by its arguments.
type DataSource interface {
	// Definition has a row for each argument, block and attribute. Its ReadOnly blocks are lists of objects.
	Definition() fields.Resource
	Read(ctx context.Context, call *Call, config cty.Value) (cty.Value, error)
}

// DestroyWarner is a resource that has something to say when its destruction is planned.
type DestroyWarner interface {
	PlanDestroy(ctx context.Context, call *Call, prior State)
}

// WayBack ends the warning of a destroy. A provider is shown only its own half of a reverted migration.
const WayBack = "If this plan creates the same with azurerm, as after reverting a migration, do not apply it. " +
	"Run `azscale migrate --back` instead, which hands it over as it is."

// State is what Terraform keeps of a resource. The zero State is null.
type State struct {
	Value cty.Value
	// Private is JSON that users do not see, and that cannot by itself cause an update.
	Private json.RawMessage
}

// Exists reports whether the state is not null.
func (s State) Exists() bool { return !s.Value.IsNull() }

// Plan is a resource's planned state.
type Plan struct {
	Value cty.Value
	// Respell has Terraform shown the plan in the prior state's spelling, for a state that an import or a move has made.
	Respell bool
	// Shown is what Terraform compares with the prior state, as [PlanChange] sets it. It means the same as Value,
	// which is what an update gets.
	Shown cty.Value
	// Replace holds the changes that destroy the resource and create it again.
	Replace fields.Changes
	// Private is for the plan of a creation. If that replaces a tainted resource, Delete gets this in place of the state's own.
	Private json.RawMessage
}

// IsEmpty reports whether Terraform will find nothing to do.
func (p Plan) IsEmpty(table fields.Table, prior State) bool {
	return p.shown(table, prior).RawEquals(prior.Value)
}

func (p Plan) shown(table fields.Table, prior State) cty.Value {
	if p.Respell && len(p.Replace) == 0 {
		return table.AsSpelledIn(prior.Value, table.WithoutWriteOnly(p.Value))
	}
	return table.WithoutWriteOnly(p.Value)
}

// Call is one request from Terraform.
type Call struct {
	// Azure is nil in a plan whose provider block is not known until apply.
	Azure *azure.Client
	// Config is the configuration in a plan, a create or an update. Only a plan's has had ignore_changes applied.
	Config   cty.Value
	Warnings []Warning
	// Progress follows rollouts. It may be nil.
	Progress progress.Sink
	// Defaults is the provider block's part of [fields.ProviderDefaults]. It may be null.
	Defaults cty.Value
	// SkipsChecks is true if the operator has asked for an emergency rollout.
	SkipsChecks bool
	// ByIdentity is true in an import by identity. Only an import block can ask for one, so a plan follows in the same run.
	ByIdentity bool
	// Coordinator and Handover are shared by the calls of one apply. They may be nil.
	Coordinator *coord.Coordinator
	Handover    *scaleset.Handover
}

// Common makes what the calls of one plan or apply share.
func Common(defaults cty.Value) *Call {
	return &Call{Defaults: defaults, Coordinator: new(coord.Coordinator), Handover: new(scaleset.Handover)}
}

// Warning is shown to the user. Terraform folds those with equal summaries, so each names its resource.
type Warning struct{ Summary, Detail string }

// Warn adds a warning whose detail is formatted.
func (c *Call) Warn(summary, format string, args ...any) {
	c.Warnings = append(c.Warnings, Warning{Summary: summary, Detail: fmt.Sprintf(format, args...)})
}

// Failure is an error with a headline of its own.
type Failure struct {
	Summary string
	Err     error
}

func (f *Failure) Error() string { return f.Summary + ": " + f.Err.Error() }

func (f *Failure) Unwrap() error { return f.Err }

// Invalid is an error that consists of mistakes in the configuration.
type Invalid []fields.Problem

func (problems Invalid) Error() string {
	return problems[0].Argument + " " + problems[0].Rule
}

// Refuse returns the problems as an error, or nil if there are none.
func Refuse(problems []fields.Problem) error {
	if len(problems) == 0 {
		return nil
	}
	return Invalid(problems)
}
