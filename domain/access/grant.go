package access

import (
	"slices"
	"strings"

	"pawl/domain"
)

// Resource is one thing in a workspace, as KIND/NAME. The id of a skill or a context file is one as it stands.
type Resource string

// The kinds of resource that have no id of their own.
const (
	PlaybookKind  = "playbook"
	DatasetKind   = "dataset"
	KnowledgeKind = "knowledge"
)

// Playbook is the playbook with a name.
func Playbook(name string) Resource { return Resource(PlaybookKind + "/" + name) }

// Dataset is the dataset with a name.
func Dataset(name string) Resource { return Resource(DatasetKind + "/" + name) }

// Knowledge is the knowledge base with a name.
func Knowledge(name string) Resource { return Resource(KnowledgeKind + "/" + name) }

// Split returns the resource's kind and name.
func (r Resource) Split() (kind, name string) {
	kind, name, _ = strings.Cut(string(r), "/")
	return kind, name
}

// grantable is what can be granted on each kind of resource.
var grantable = map[string][]Permission{
	PlaybookKind:   {Serve, Report, Read, ViewRuns, Edit, Evaluate, Assist},
	DatasetKind:    {Read, ViewRuns, Edit},
	KnowledgeKind:  {Serve, Read, Edit},
	"skill":        {Read, ViewRuns, EditSkills, Assist},
	"context_file": {Read, ViewRuns, EditContext, Assist},
}

// Grant gives a member permissions on one resource, beyond those of their role.
type Grant struct {
	Resource    Resource     `json:"resource" doc:"playbook/NAME, dataset/NAME, knowledge/NAME, skill/NAME or context_file/NAME"`
	Permissions []Permission `json:"permissions"`
}

// gives reports whether the grant holds a permission. Whatever goes beyond an agent's needs includes reading.
func (g Grant) gives(wanted Permission) bool {
	return slices.ContainsFunc(g.Permissions, func(held Permission) bool {
		return held == wanted || (wanted == Read || wanted == Serve) && !slices.Contains(roles[Runtime], held)
	})
}

func (g Grant) validate() error {
	kind, name := g.Resource.Split()
	switch {
	case grantable[kind] == nil || domain.CheckName("grants", name) != nil:
		return domain.BadField("grants", "has %.120q, which is not playbook/NAME, dataset/NAME, knowledge/NAME, skill/NAME or context_file/NAME", g.Resource)
	case len(g.Permissions) == 0:
		return domain.BadField("grants", "gives no permission on %s", g.Resource)
	}
	for _, permission := range g.Permissions {
		if !slices.Contains(grantable[kind], permission) {
			return domain.BadField("grants", "gives %.40q on %s, which takes only %s", permission, g.Resource, grantable[kind])
		}
	}
	if g.gives(Evaluate) && !g.gives(Edit) { // a test spends the playbook's budget, and may put a version live
		return domain.BadField("grants", "gives %s on %s, which needs %s too", Evaluate, g.Resource, Edit)
	}
	return nil
}
