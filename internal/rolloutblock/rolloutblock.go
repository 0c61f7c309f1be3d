// Package rolloutblock turns the checks and hooks of a rollout block into those of package check, and validates the block.
package rolloutblock

import (
	"cmp"
	"strconv"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/check"
	"github.com/azscale/azscale/internal/fields"
)

// checkKinds are the blocks that hold a check, in the order in which a policy names them.
var checkKinds = []struct {
	name string
	read func(block cty.Value) check.Check
}{
	{"http_check", func(b cty.Value) check.Check {
		var status int
		if given := number(b, "status"); given != nil {
			status = cmp.Or(int(*given), -1) // zero would mean that none was given
		}
		return check.HTTP{
			URL: fields.Text(b, "url"), Status: status, BodyContains: fields.Text(b, "body_contains"), Headers: headers(b),
			CAPEM: fields.Text(b, "ca_pem"), Timeout: duration(b, "timeout"),
		}
	}},
	{"command_check", func(b cty.Value) check.Check {
		return check.Command{Command: fields.Texts(b, "command"), Timeout: duration(b, "timeout")}
	}},
	{"prometheus_check", func(b cty.Value) check.Check {
		return check.Prometheus{
			URL: fields.Text(b, "url"), Query: fields.Text(b, "query"), Min: number(b, "min"), Max: number(b, "max"), Headers: headers(b),
			Interval: duration(b, "interval"), Timeout: duration(b, "timeout"),
		}
	}},
	{"metric_check", func(b cty.Value) check.Check {
		return check.Metric{
			ResourceID: fields.Text(b, "resource_id"), MetricName: fields.Text(b, "name"), Aggregation: fields.Text(b, "aggregation"),
			Filter: fields.Text(b, "filter"), Min: number(b, "min"), Max: number(b, "max"), Interval: duration(b, "interval"), Timeout: duration(b, "timeout"),
		}
	}},
	{"alert_check", func(b cty.Value) check.Check {
		return check.Alert{RuleIDs: fields.Texts(b, "rule_ids"), Interval: duration(b, "interval"), Timeout: duration(b, "timeout")}
	}},
}

func hook(b cty.Value) *check.Hook {
	return &check.Hook{Command: fields.Texts(b, "command"), Script: fields.Text(b, "script"), Timeout: duration(b, "timeout")}
}

// Suite reads the checks and hooks of a resource that is wholly known and valid.
func Suite(resource cty.Value) (suite check.Suite) {
	for _, kind := range checkKinds {
		for _, block := range fields.RolloutBlocks(resource, kind.name) {
			suite.Checks = append(suite.Checks, kind.read(block))
		}
	}
	for _, block := range fields.RolloutBlocks(resource, string(check.Before)) {
		suite.Before = hook(block)
	}
	for _, block := range fields.RolloutBlocks(resource, string(check.After)) {
		suite.After = hook(block)
	}
	return suite
}

// duration is zero, which stands for the default, unless one is given. The row's own validation has parsed it.
func duration(block cty.Value, name string) time.Duration {
	given, _ := time.ParseDuration(fields.Text(block, name))
	return given
}

func number(block cty.Value, name string) *float64 {
	value := block.GetAttr(name)
	if value.IsNull() {
		return nil
	}
	given, _ := value.AsBigFloat().Float64()
	return &given
}

func headers(block cty.Value) map[string]string {
	given := map[string]string{}
	if all := block.GetAttr("headers"); !all.IsNull() {
		for name, value := range all.Elements() {
			if !value.IsNull() {
				given[name.AsString()] = value.AsString()
			}
		}
	}
	return given
}

// SkipsChecks reports whether the environment asks for an emergency rollout. Anything but a plain yes leaves the checks on.
func SkipsChecks(getenv func(string) string) bool {
	skips, _ := strconv.ParseBool(getenv("AZSCALE_SKIP_CHECKS"))
	return skips
}
