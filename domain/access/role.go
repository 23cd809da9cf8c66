package access

// Permission is the right to a kind of operation.
type Permission string

// The permissions.
const (
	Anyone      Permission = "none" // needs no key
	Serve       Permission = "playbooks:serve"
	Report      Permission = "runs:report"
	Read        Permission = "workspace:read"
	ViewRuns    Permission = "runs:view"
	Edit        Permission = "workspace:edit"
	Evaluate    Permission = "evals:run"
	Assist      Permission = "assistant:use"
	EditSkills  Permission = "skills:edit"
	EditContext Permission = "context:edit"
	Consume     Permission = "events:consume" // over NATS
	Manage      Permission = "workspace:admin"
	Install     Permission = "installation:admin"
	Work        Permission = "work" // held by Pawl's workers, and by no key
)

// Role is a named set of permissions, on everything in a workspace.
type Role string

// The roles.
const (
	Admin      Role = "admin"
	Editor     Role = "editor"
	Viewer     Role = "viewer"
	Runtime    Role = "runtime"
	Subscriber Role = "subscriber" // a service that consumes events over NATS
	Guest      Role = "guest"      // a member who has only their grants
)

var roles = map[Role][]Permission{
	Guest:      {},
	Runtime:    {Serve, Report},
	Subscriber: {Consume},
	Viewer:     {Serve, Read},
	Editor:     {Serve, Report, Read, ViewRuns, Edit, Evaluate, Assist, EditSkills, EditContext},
	Admin:      {Serve, Report, Read, ViewRuns, Edit, Evaluate, Assist, EditSkills, EditContext, Consume, Manage},
}
