package bridge

import (
	"errors"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/printable"
	"github.com/azscale/azscale/internal/progress"
)

// report turns a call's warnings and its error into diagnostics, each once. summary heads an error that has none.
func report(call *lifecycle.Call, summary string, err error) (diags []*tfprotov6.Diagnostic) {
	add := func(severity tfprotov6.DiagnosticSeverity, summary, detail string, at *tftypes.AttributePath) {
		if !slices.ContainsFunc(diags, func(d *tfprotov6.Diagnostic) bool {
			return d.Severity == severity && d.Summary == summary && d.Detail == detail && d.Attribute.Equal(at)
		}) {
			diags = append(diags, &tfprotov6.Diagnostic{Severity: severity, Summary: summary, Detail: detail, Attribute: at})
		}
	}
	for _, warning := range call.Warnings {
		add(tfprotov6.DiagnosticSeverityWarning, warning.Summary, warning.Detail, nil)
	}
	if problems, ok := errors.AsType[lifecycle.Invalid](err); ok {
		for _, problem := range problems {
			add(tfprotov6.DiagnosticSeverityError, "Invalid "+problem.Argument, problem.Argument+" "+problem.Rule+".", attributePath(problem.Path))
		}
	} else if failure, ok := errors.AsType[*lifecycle.Failure](err); ok {
		add(tfprotov6.DiagnosticSeverityError, failure.Summary, failure.Err.Error(), nil)
	} else if err != nil {
		add(tfprotov6.DiagnosticSeverityError, summary, err.Error(), nil)
	}
	return harmless(diags)
}

func warnOfTrouble(call *lifecycle.Call, stream *progress.Stream) {
	if trouble := stream.Trouble(); trouble != nil {
		call.Warn("The progress file is incomplete", "%v", trouble)
	}
}

// harmless keeps the text that diagnostics quote from steering the terminal. Terraform prints them as they are.
func harmless(diags []*tfprotov6.Diagnostic) []*tfprotov6.Diagnostic {
	for _, d := range diags {
		d.Summary, d.Detail = printable.Line(d.Summary), printable.Text(d.Detail)
	}
	return diags
}

// attributePath stops at a set, since Terraform cannot point at a block inside one.
func attributePath(steps cty.Path) *tftypes.AttributePath {
	if len(steps) == 0 {
		return nil
	}
	at := tftypes.NewAttributePath()
	for _, step := range steps {
		switch step := step.(type) {
		case cty.GetAttrStep:
			at = at.WithAttributeName(step.Name)
		case cty.IndexStep:
			if step.Key.Type() != cty.Number {
				return at
			}
			index, _ := step.Key.AsBigFloat().Int64()
			at = at.WithElementKeyInt(int(index))
		}
	}
	return at
}
