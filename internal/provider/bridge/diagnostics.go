package bridge

import (
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/lifecycle"
)

// Report turns a call's warnings and its error into diagnostics. summary heads an error that has none.
func Report(call *lifecycle.Call, summary string, err error) (diags diag.Diagnostics) {
	for _, warning := range call.Warnings {
		diags.AddWarning(warning.Summary, warning.Detail)
	}
	if problems, ok := errors.AsType[lifecycle.Invalid](err); ok {
		for _, problem := range problems {
			title, detail := "Invalid "+problem.Argument, problem.Argument+" "+problem.Rule+"."
			if at := frameworkPath(problem.Path); len(at.Steps()) > 0 {
				diags.AddAttributeError(at, title, detail)
			} else {
				diags.AddError(title, detail)
			}
		}
	} else if failure, ok := errors.AsType[*lifecycle.Failure](err); ok {
		diags.AddError(failure.Summary, failure.Err.Error())
	} else if err != nil {
		diags.AddError(summary, err.Error())
	}
	return diags
}

// frameworkPath stops at a set, since Terraform cannot point at a block inside one.
func frameworkPath(steps cty.Path) path.Path {
	at := path.Empty()
	for _, step := range steps {
		switch step := step.(type) {
		case cty.GetAttrStep:
			at = at.AtName(step.Name)
		case cty.IndexStep:
			if step.Key.Type() != cty.Number {
				return at
			}
			index, _ := step.Key.AsBigFloat().Int64()
			at = at.AtListIndex(int(index))
		}
	}
	return at
}
