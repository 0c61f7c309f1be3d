package check

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/words"
)

const alertsAPIVersion = "2019-03-01"

// ruleAPIVersions has the types of rule whose alerts name them.
var ruleAPIVersions = map[string]string{
	"microsoft.insights/metricalerts":        "2018-03-01",
	"microsoft.insights/scheduledqueryrules": "2021-08-01",
	"microsoft.insights/activitylogalerts":   "2020-10-01",
}

// Alert passes while none of some Azure Monitor alert rules has fired since Subject.Since.
type Alert struct {
	RuleIDs  []string
	Interval time.Duration
	Timeout  time.Duration
}

// Name implements Check.
func (a Alert) Name() string {
	names := make([]string, len(a.RuleIDs))
	for i, id := range a.RuleIDs {
		names[i] = nameOf(id)
	}
	return "alert_check " + brief(words.List(names))
}

// PerInstance implements Check.
func (Alert) PerInstance() bool { return false }

// Every implements Check.
func (a Alert) Every() time.Duration { return cmp.Or(a.Interval, DefaultInterval) }

// Validate implements Check.
func (a Alert) Validate() error {
	if len(a.RuleIDs) == 0 {
		return wrong("rule_ids", "must name a rule")
	}
	for _, id := range a.RuleIDs {
		if ruleAPIVersions[typeOf(id)] == "" || strings.Count(id, "/") != 8 {
			return wrong("rule_ids", "has %q, which is not the ID of a rule under Microsoft.Insights/metricAlerts, scheduledQueryRules or activityLogAlerts", id)
		}
	}
	return cmp.Or(validDuration("interval", a.Interval), validDuration("timeout", a.Timeout))
}

// rule is an alert rule as Azure has it.
type rule struct {
	id      string
	enabled bool
	// stateful rules do not fire again while an alert of theirs is unresolved.
	stateful bool
	// subscriptions may hold its alerts, which are kept with the resources that they are about.
	subscriptions []string
}

// Evaluate implements Check.
func (a Alert) Evaluate(ctx context.Context, s Subject) Result {
	if err := a.Validate(); err != nil {
		return unanswered(ctx, err)
	}
	ctx, cancel := limited(ctx, a.Timeout)
	defer cancel()
	alerts := alertLists{client: s.Client, lists: map[string][]document.Object{}}
	worst := passed("no rule has fired")
	for _, id := range a.RuleIDs {
		if r := judgeRule(ctx, s, id, alerts); r.severity() > worst.severity() {
			worst = r
		}
	}
	return worst
}

func judgeRule(ctx context.Context, s Subject, id string, alerts alertLists) Result {
	// A mistyped or disabled rule has no alerts either.
	r, now, err := readRule(ctx, s.Client, id)
	if err != nil {
		return unanswered(ctx, err)
	}
	// An alert that has been resolved since counts too.
	recent, err := alerts.of(ctx, r, url.Values{"timeRange": {timeRange(now.Sub(cmp.Or(s.Since, now)))}})
	if err != nil {
		return unanswered(ctx, err)
	}
	for _, alert := range recent {
		began, err := time.Parse(time.RFC3339, alert.Text("startDateTime"))
		if err != nil {
			return Result{Detail: "an alert of " + nameOf(id) + " does not say when it began"}
		}
		if !s.Since.IsZero() && !began.Before(s.Since) {
			return failed("%s fired at %s, after the rollout began at %s", nameOf(id), began.UTC().Format(time.RFC3339), s.Since.UTC().Format(time.RFC3339))
		}
	}
	if !r.enabled {
		return Result{Detail: "the rule " + nameOf(id) + " is disabled, so it cannot fire"}
	}
	if r.stateful {
		return judgeUnresolved(ctx, r, alerts)
	}
	return passed("it has not fired")
}

// judgeUnresolved looks for an older alert that keeps a rule from firing. It filters by the rule, under
// both spellings, because a month of other rules' alerts may be too many to list every minute.
func judgeUnresolved(ctx context.Context, r rule, alerts alertLists) Result {
	for _, spelling := range []string{r.id, nameOf(r.id)} {
		firing, err := alerts.of(ctx, r, url.Values{"timeRange": {"30d"}, "monitorCondition": {"Fired"}, "alertRule": {spelling}})
		if err != nil {
			return unanswered(ctx, err)
		}
		if len(firing) > 0 {
			return noData("%s has been firing since %s, and cannot fire again until it is resolved", nameOf(r.id), brief(firing[0].Text("startDateTime")))
		}
	}
	return passed("it has not fired")
}

func readRule(ctx context.Context, client *azure.Client, id string) (rule, time.Time, error) {
	body, now, err := read(ctx, client, azure.Request{Path: pathOf(id), APIVersion: ruleAPIVersions[typeOf(id)], Doing: "reading alert rule"})
	if err != nil {
		return rule{}, now, err
	}
	p := body.Object("properties")
	r := rule{
		id:       id,
		enabled:  p.Bool("enabled") || !p.Has("enabled"),
		stateful: p.Bool("autoMitigate") || !p.Has("autoMitigate") && typeOf(id) == "microsoft.insights/metricalerts",
	}
	for _, scope := range append(p.Texts("scopes"), id) {
		if parts := strings.Split(strings.ToLower(strings.Trim(scope, "/")), "/"); len(parts) > 1 && parts[0] == "subscriptions" && !slices.Contains(r.subscriptions, parts[1]) {
			r.subscriptions = append(r.subscriptions, parts[1])
		}
	}
	return r, now, nil
}

// timeRange is the shortest of Azure's that reaches back far enough, with some to spare.
func timeRange(age time.Duration) string {
	switch age += 5 * time.Minute; {
	case age < time.Hour:
		return "1h"
	case age < 24*time.Hour:
		return "1d"
	case age < 7*24*time.Hour:
		return "7d"
	}
	return "30d"
}

// alertLists lets the rules of one evaluation share their requests.
type alertLists struct {
	client *azure.Client
	lists  map[string][]document.Object
}

// of returns the essentials of a rule's alerts. They name it by its ID, or by its name alone.
func (l alertLists) of(ctx context.Context, r rule, query url.Values) ([]document.Object, error) {
	query.Set("pageCount", "250")
	var found []document.Object
	for _, subscription := range r.subscriptions {
		path := azure.ScopePath(subscription, "") + "/providers/Microsoft.AlertsManagement/alerts"
		key := path + "?" + query.Encode()
		if _, listed := l.lists[key]; !listed {
			alerts, err := list(ctx, l.client, azure.Request{Path: path, APIVersion: alertsAPIVersion, Query: query, Doing: "listing"})
			if err != nil {
				return nil, err
			}
			l.lists[key] = alerts
		}
		for _, alert := range l.lists[key] {
			if essentials := alert.Object("properties.essentials"); essentials.Is("alertRule", r.id, nameOf(r.id)) {
				found = append(found, essentials)
			}
		}
	}
	return found, nil
}
