package demo

import (
	"cmp"
	"context"

	"pawl/domain/knowledge"
	"pawl/handlers"
	"pawl/handlers/api"
)

const (
	skillFile = `---
description: When a customer wants to add, remove or swap an item in an order
---
1. Ask for the order number, and the email address that placed it.
2. Check that the order has not shipped. If it has, offer a return instead.
3. Say what will change, and the new total. Wait for a yes.
4. Make the change, and say that a new confirmation is on its way.
`
	openingHours = "The orders desk is open from 8:00 to 18:00 on weekdays, and from 9:00 to 13:00 on Saturdays.\nOutside those hours, say that a person will reply on the next working day.\n"
)

var articles = []knowledge.Upload{
	{Name: "delivery.md", Text: "# Delivery\n\nWe send parcels to Europe and North America. Standard delivery takes three working days, and is free over $50.\n"},
	{Name: "returns.md", Text: "# Returns\n\nAnything unworn can be returned within 30 days. Print the label from My Orders, and drop the parcel at a post office.\n"},
	{Name: "gifts.md", Text: "# Gifts\n\nGift wrapping costs $3 an item, and includes a card. Prices are left off the packing slip.\n"},
}

// stockLibrary stores the skill, the context file and the knowledge base that the orders desk binds.
func (s *story) stockLibrary(ctx context.Context) error {
	_, skill := api.Call(ctx, s.client, handlers.SaveSkill, handlers.SkillUpload{Name: "change-an-order", Body: []byte(skillFile)})
	_, hours := api.Call(ctx, s.client, handlers.SaveContextFile, handlers.ContextUpload{Name: "opening-hours", Description: "When a person can take over", Body: []byte(openingHours)})
	_, base := api.Call(ctx, s.client, handlers.AddDocuments, handlers.BaseWith[handlers.DocumentBatch]{Name: "help-centre", Body: handlers.DocumentBatch{Documents: articles}})
	return cmp.Or(skill, hours, base)
}
