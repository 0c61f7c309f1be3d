package cause

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/azscale/azscale/internal/explain/finding"
	"github.com/azscale/azscale/internal/explain/plan"
	"github.com/azscale/azscale/internal/explain/scope"
	"github.com/azscale/azscale/internal/tfconfig"
)

// idle reports whether a terraform_data changes although it holds the same values as before. Only
// their types can differ then, which a plan's JSON does not show for a null.
func idle(instance *plan.Instance) bool {
	return instance.Verbatim() && instance.Changes() && (instance.Actions.Update() || len(instance.ReplacePaths) > 0) &&
		!slices.ContainsFunc(visible(instance), func(d plan.Difference) bool { return d.After.Text() == "" || d.Before.Text() != d.After.Text() })
}

func sensitivityChanges(instance *plan.Instance) bool {
	return instance.Remarked("input") || instance.Remarked("triggers_replace")
}

// retyping is one instance's change of value that has changed the type of its siblings' values.
type retyping struct {
	// culprit really changes at path, and bystander is idle.
	culprit, bystander *plan.Instance
	path               plan.Path
	// null is true when what the bystanders hold there is null.
	null bool
}

// retyped looks for a retyping among the instances of a trigger.
func (f *finder) retyped(trigger *plan.Instance) *retyping {
	key := [2]string{trigger.Module, trigger.Resource}
	if _, found := f.retypings[key]; !found {
		f.retypings[key] = findRetyping(f.world.Plan.Of(trigger.Module, trigger.Resource))
	}
	if f.retypings[key] == nil && trigger.Module != "" && trigger.Verbatim() {
		return f.retypedAcrossModules()[f.resourceOf(trigger)]
	}
	return f.retypings[key]
}

// findAcrossModules looks for retypings among the triggers that the instances of a module have, one each.
// Those are siblings only if something outside the module gives their values one type.
func (f *finder) findAcrossModules() map[string]*retyping {
	cousins := map[string][]*plan.Instance{}
	for _, instance := range f.world.Plan.Instances {
		if instance.Verbatim() && instance.Module != "" {
			resource := f.resourceOf(instance)
			cousins[resource] = append(cousins[resource], instance)
		}
	}
	found := map[string]*retyping{}
	for resource, instances := range cousins {
		if r := findRetyping(instances); r != nil {
			if by := f.unifierOf(f.locateSetting(r.bystander, r.path)); by != nil && by.env.Module.Address != r.bystander.Module {
				found[resource] = r
			}
		}
	}
	return found
}

func findRetyping(siblings []*plan.Instance) *retyping {
	i := slices.IndexFunc(siblings, func(s *plan.Instance) bool { return idle(s) && !sensitivityChanges(s) })
	if i < 0 {
		return nil
	}
	bystander := siblings[i]
	paths := slices.Concat(nullsIn(bystander.After.At("input"), plan.Path{"input"}), nullsIn(bystander.After.At("triggers_replace"), plan.Path{"triggers_replace"}))
	for _, difference := range visible(bystander) {
		paths = slices.Insert(paths, 0, difference.Path)
	}
	for _, path := range paths {
		for _, sibling := range siblings {
			if !idle(sibling) && sibling.Before.At(path...).Kind() != sibling.After.At(path...).Kind() {
				return &retyping{culprit: sibling, bystander: bystander, path: path, null: bystander.After.At(path...).Null()}
			}
		}
	}
	return nil
}

func nullsIn(value plan.Value, path plan.Path) []plan.Path {
	if value.Null() {
		return []plan.Path{path}
	}
	var paths []plan.Path
	for _, key := range value.Keys() {
		paths = append(paths, nullsIn(value.At(key), path.With(key))...)
	}
	return paths
}

// unifier is a place where the elements of a collection are given one type: a call, or a variable of a type such as map(any).
type unifier struct {
	call     *hclsyntax.FunctionCallExpr
	variable *tfconfig.Declaration
	env      *scope.Env
	// path leads from the collection to the value in question.
	path plan.Path
}

func (u unifier) at() hcl.Range {
	if u.call != nil {
		return u.call.Range()
	}
	return u.variable.Argument("type").Range()
}

func (u unifier) String() string {
	if u.call != nil {
		return fmt.Sprintf("%s at %s", u.call.Name, tfconfig.Place(u.at()))
	}
	return fmt.Sprintf("the type of %s at %s", u.variable.Address, tfconfig.Place(u.at()))
}

// unifierOf finds what gives an argument's value the type of its siblings, or nil.
func (f *finder) unifierOf(set setting) *unifier {
	t := f.newTracer()
	t.follow(set.expr, probe{env: set.env, path: set.path})
	if len(t.unifiers) == 0 {
		return nil
	}
	// The one nearest the source acts first. Those after it find the types already alike.
	return &t.unifiers[len(t.unifiers)-1]
}

// explainRetyping words a retyping and its fixes.
func (f *finder) explainRetyping(cause *finding.Cause, r *retyping) {
	set := f.locateSetting(r.bystander, r.path)
	by := f.unifierOf(set)
	before, after := r.culprit.Before.At(r.path...), r.culprit.After.At(r.path...)
	subject := "The instances of " + r.bystander.Resource + " take their values from one collection, which"
	if by != nil {
		subject = by.String()
	}
	if by != nil && by.call == nil {
		subject = "T" + subject[1:]
	}
	effect := "the values of the others change type with it"
	switch {
	case r.null && before.Null():
		effect = fmt.Sprintf("the nulls of the others go from having no type to being of type %s", after.Kind())
	case r.null:
		effect = fmt.Sprintf("the nulls of the others stop being of type %s", before.Kind())
	}
	cause.Summary = fmt.Sprintf("%s gives all elements one type. %s really changes, so %s. That counts as a change, though no value differs, and sets off their triggers too.",
		subject, r.culprit.Address, effect)
	if by == nil {
		return
	}
	// The state decides which fix changes nothing: it holds the nulls with the type that they had.
	if r.null && !before.Null() {
		cause.Fixes = typedFixes(*by, set, before.Kind(), "")
		return
	}
	cause.Fixes = []finding.Fix{untypedFix(*by)}
	if r.null {
		const once = " The state holds nulls with no type, so this is itself a change: apply it once with replace_triggered_by commented out."
		cause.Fixes = append(cause.Fixes, typedFixes(*by, set, after.Kind(), once)...)
	}
}

// untypedFix lets each element keep its own type.
func untypedFix(by unifier) finding.Fix {
	node, place := by.env.Module.Node, tfconfig.Place(by.at())
	var summary string
	var edits []tfconfig.Edit
	if by.call == nil {
		summary = fmt.Sprintf("At %s, give %s the type any, which lets each element keep its own type.", place, by.variable.Address)
		edits = []tfconfig.Edit{tfconfig.Replace(by.at(), "any")}
	} else {
		summary = fmt.Sprintf("At %s, take away %s(...) and keep its argument, which lets each element keep its own type.", place, by.call.Name)
		edits = unwrapCall(by.call)
	}
	if node.Remote {
		edits = nil
	}
	return finding.NewFix(summary, node.Module, edits...)
}

func unwrapCall(call *hclsyntax.FunctionCallExpr) []tfconfig.Edit {
	whole, arg := call.Range(), call.Args[0].Range()
	opening, closing := hcl.Range{Filename: whole.Filename, Start: whole.Start, End: arg.Start}, hcl.Range{Filename: whole.Filename, Start: arg.End, End: whole.End}
	switch call.Args[0].(type) {
	case *hclsyntax.ConditionalExpr:
		return []tfconfig.Edit{tfconfig.Replace(opening, "("), tfconfig.Replace(closing, ")")}
	default:
		return []tfconfig.Edit{tfconfig.Replace(opening, ""), tfconfig.Replace(closing, "")}
	}
}

// typedFixes gives a null the same type whatever its siblings hold. Only simple types have such a function.
func typedFixes(by unifier, set setting, kind, caveat string) []finding.Fix {
	if kind != "number" && kind != "string" && kind != "bool" {
		return []finding.Fix{{Summary: fmt.Sprintf("Give the nulls that reach %s a type of their own, such as by a variable whose type has no \"any\".%s", by, caveat)}}
	}
	var value hclsyntax.Expression
	node := by.env.Module.Node
	if by.call != nil && len(by.path) == 1 {
		if loop, ok := tfconfig.Unwrap(by.call.Args[0]).(*hclsyntax.ForExpr); ok {
			value = loop.ValExpr
		}
	}
	if value == nil && len(set.path) == 0 {
		value, node = set.expr, set.env.Module.Node
	}
	if value == nil || node.Remote {
		return []finding.Fix{{Summary: fmt.Sprintf("Wrap each value that reaches %s in to%s(...), so that a null always has that type.%s", by, kind, caveat)}}
	}
	shown := "..."
	if _, plain := value.(*hclsyntax.ScopeTraversalExpr); plain && node.Module.Text(value.Range()) != "" {
		shown = node.Module.Text(value.Range())
	}
	summary := fmt.Sprintf("At %s, write to%s(%s), so that a null always has that type.%s", tfconfig.Place(value.Range()), kind, shown, caveat)
	return []finding.Fix{finding.NewFix(summary, node.Module, tfconfig.Before(value.Range(), "to"+kind+"("), tfconfig.After(value.Range(), ")"))}
}
