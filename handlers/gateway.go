package handlers

import (
	"slices"
	"strings"

	"pawl/calls"
	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/model"
	"pawl/domain/resource"
	"pawl/domain/variables"
)

// Chat asks how to answer with a playbook.
type Chat struct {
	Served
	Values map[string]string // any that are no variable of the playbook are ignored
}

// ChatPlan is what to send, and where.
type ChatPlan struct {
	*Live
	Profile   model.Profile
	System    string
	Variables []string // the values that went into System
	Given     []string // the context files that did
}

// PlanChat prepares a call through the gateway. That is production traffic, so it needs neither a price nor a budget.
var PlanChat = define(Spec{
	Name: "plan_chat", Needs: access.Serve, Also: []access.Permission{access.Report}, Reads: true,
	Summary: "Give the system message and the model for one call through the gateway",
}, func(tx *Tx, in *Chat) (plan ChatPlan, err error) {
	served, err := GetLive.Run(tx, &in.Served)
	if err != nil {
		return plan, err
	}
	plan.Live = served.value
	if missing := variables.Missing(plan.Instructions, in.Values, plan.Vars); missing != nil {
		return plan, domain.Invalid.Errorf("missing_variables", "the playbook needs a value for {{%.500s}}: send it in metadata, or give it a default in vars",
			strings.Join(missing, "}}, {{")).OnField("metadata")
	}
	plan.Variables = slices.DeleteFunc(variables.In(plan.Instructions), func(name string) bool {
		_, given := in.Values[name]
		return !given
	})
	// The gateway runs no tools, so the model could not load a text that is read on demand.
	given := slices.DeleteFunc(slices.Clone(plan.Bound), func(text resource.Text) bool { return text.OnDemand })
	for _, text := range given {
		plan.Given = append(plan.Given, text.Name)
	}
	plan.System = calls.System(variables.Render(plan.Instructions, in.Values, plan.Vars), given)
	plan.Profile, err = tx.model(plan.Model)
	return plan, err
})
