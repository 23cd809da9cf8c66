package handlers

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"pawl/domain/access"
	"pawl/domain/playbook"
	"pawl/domain/resource"
	"pawl/projections"
)

// Served addresses what an environment serves.
type Served struct {
	PlaybookAsOf
	Environment string `query:"environment" doc:"production by default"`
}

// Live is what an agent needs in order to run a playbook.
type Live struct {
	Name         string `json:"name"`
	Version      int    `json:"version"`
	HouseVersion int    `json:"house_version,omitempty" doc:"Of the house playbook, if version is that of the workspace's addition to it"`
	Autonomy     int    `json:"autonomy" doc:"1 observe, 2 suggest, 3 a person approves each answer, 4 unattended"`
	playbook.Content
	Bound []resource.Text `json:"bound,omitempty" doc:"Its skills and context files, as they now stand"`
}

// GetLive serves a playbook. It is on every agent's request path, so its bytes are made once for each change.
var GetLive = define(Spec{
	Name: "get_live_playbook", Route: "GET /v1/playbooks/{name}/live", Needs: access.Serve,
	Summary: "Fetch the version that an environment serves, with its skills and context files; supports If-None-Match",
}, func(tx *Tx, in *Served) (Ready[Live], error) {
	state, snapshot, err := tx.recall(in.Name, in.When)
	if err != nil {
		return Ready[Live]{}, err
	}
	v, err := state.Serving(in.Environment)
	if err != nil {
		return Ready[Live]{}, err
	}
	var bound []resource.Text
	stamp := 0 // versions only rise, so their sum changes whenever one does
	moment, _ := in.moment()
	for _, id := range v.Content.Bindings() {
		if text := tx.resource(id).at(moment).State.(*resource.State).Latest(); text.Version > 0 {
			text.Owner = "" // whose it is does not concern an agent
			bound, stamp = append(bound, text), stamp+text.Version
		}
	}
	var house *playbook.Version
	if v.Content.ExtendsHouse {
		// A rollback lowers the house's version, but its position only rises.
		shared := tx.house(in.Name).at(moment)
		if house, err = shared.State.(*playbook.State).Serving(playbook.Production); err != nil {
			return Ready[Live]{}, err
		}
		stamp += int(shared.Position)
	}
	return projections.Memo(snapshot, in.Environment, stamp, func() (Ready[Live], error) {
		live := Live{Name: in.Name, Version: v.Number, Content: v.Content, Bound: bound}
		if live.Autonomy, _ = state.Autonomy(v); house != nil {
			live.HouseVersion, live.Content = house.Number, playbook.Compose(house.Content, v.Content)
		}
		body, err := json.Marshal(live)
		sum := sha256.Sum256(body)
		return Ready[Live]{Document{ContentType: "application/json", ETag: `"` + hex.EncodeToString(sum[:12]) + `"`, Body: body}, &live}, err
	})
})
