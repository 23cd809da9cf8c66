package cli

import (
	"cmp"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"pawl/domain"
	"pawl/domain/model"
	"pawl/domain/playbook"
	"pawl/domain/resource"
	"pawl/domain/scoring"
	"pawl/formats/playbookfile"
	"pawl/handlers"
)

// kit is what a server would already have, and a comparison of files is given on the command line.
type kit struct {
	agent, budgetText             string
	concurrency                   int
	prices, servers, skills, docs []string

	budget *domain.Money
	texts  []resource.Text
}

// agentKeyVariable holds the bearer token for the agent of a comparison of files.
const agentKeyVariable = "PAWL_AGENT_KEY"

func (k *kit) flags(c *cobra.Command) {
	f := c.Flags()
	f.IntVar(&k.concurrency, "concurrency", 8, "how many calls to make at once")
	f.StringVar(&k.agent, "agent", "", "post the cases to your own agent at this URL, with "+agentKeyVariable+" as its token if that is set")
	f.StringVar(&k.budgetText, "budget", "", "stop before spending more than this many dollars")
	f.StringArrayVar(&k.prices, "price", nil, "MODEL=INPUT,OUTPUT: the price of another model that a file names, on the same endpoint")
	f.StringArrayVar(&k.servers, "mcp", nil, "NAME=URL of an MCP server that a file binds")
	f.StringArrayVar(&k.skills, "skill", nil, "a SKILL.md that a file binds")
	f.StringArrayVar(&k.docs, "context", nil, "a context file that a file binds")
}

func (s *session) load(k *kit) error {
	if k.concurrency < 1 || k.concurrency > 1000 {
		return domain.BadField("--concurrency", "must be from 1 to 1000")
	}
	if k.budgetText != "" {
		budget, err := domain.ParseMoney(k.budgetText)
		if k.budget = &budget; err != nil {
			return err
		}
	}
	for i, path := range append(k.skills, k.docs...) {
		kind := resource.ContextFile
		if i < len(k.skills) {
			kind = resource.Skill
		}
		text, err := s.readResource(kind, path)
		if k.texts = append(k.texts, text); err != nil {
			return err
		}
	}
	return nil
}

// settings holds both sides to the union of their checks, and otherwise prefers the new file's.
func (k *kit) settings(files [2]playbookfile.File) playbook.Settings {
	old, next := files[0].Settings, files[1].Settings
	guard := old.Guard().Union(next.Guard())
	settings := playbook.Settings{
		Checks: append([]scoring.Check{}, guard.Checks...), NeverSay: guard.NeverSay, SafetyCriteria: guard.Criteria,
		JudgeModel: cmp.Or(next.JudgeModel, old.JudgeModel), Thresholds: next.Thresholds,
		MonthlyBudget: cmp.Or(k.budget, next.MonthlyBudget, old.MonthlyBudget, new(domain.Money(math.MaxInt64))),
	}
	if k.agent != "" {
		settings.Agent = "agent"
	}
	return settings
}

// register gives the private server the kit.
func (s *session) register(k *kit, files [2]playbookfile.File) (err error) {
	if k.agent != "" {
		_, err = call(s, handlers.RegisterAgent, handlers.EndpointUpload{Name: "agent", Body: model.Endpoint{URL: k.agent, KeyVariable: agentKeyVariable, Concurrency: k.concurrency}})
	} else if named := cmp.Or(files[1].Settings.Agent, files[0].Settings.Agent); named != "" {
		return domain.BadField("--agent", "is needed, since the playbook is tested through the agent %q", named)
	}
	for _, server := range k.servers {
		name, address, ok := strings.Cut(server, "=")
		if !ok || name == "" {
			return domain.BadField("--mcp", "must be NAME=URL")
		}
		_, failure := call(s, handlers.RegisterMCPServer, handlers.EndpointUpload{Name: name, Body: model.Endpoint{URL: address}})
		err = cmp.Or(err, failure)
	}
	for _, text := range k.texts {
		_, failure := s.saveResource(text, false)
		err = cmp.Or(err, failure)
	}
	names := []string{k.settings(files).JudgeModel, files[0].Content.Model, files[1].Content.Model}
	return cmp.Or(err, s.registerModels(k, names))
}

// registerModels takes each model that the files name to be on the default endpoint. Its price is never guessed.
func (s *session) registerModels(k *kit, names []string) error {
	prices := map[string]*model.Price{}
	for _, priced := range k.prices {
		name, text, _ := strings.Cut(priced, "=")
		price, err := model.ParsePrice(text)
		if prices[name] = &price; err != nil {
			return domain.BadField("--price", "must be MODEL=INPUT,OUTPUT in dollars per million tokens, such as gpt-4o=2.50,10")
		}
	}
	for _, name := range names {
		if name == "" || name == model.Default {
			continue
		}
		profile := model.Profile{BaseURL: cmp.Or(s.Getenv("OPENAI_BASE_URL"), model.OpenAI), Model: name, KeyVariable: "OPENAI_API_KEY", Price: prices[name], Concurrency: k.concurrency}
		if usual, err := model.ParsePrice(s.Getenv("PAWL_MODEL_PRICE")); profile.Price == nil && name == s.Getenv("PAWL_MODEL") && err == nil {
			profile.Price = &usual
		}
		if profile.Price == nil && k.agent == "" {
			return domain.BadField("--price", "is needed for the model %q that a file names, as in --price %s=0.15,0.60", name, name)
		}
		if _, err := call(s, handlers.RegisterModel, handlers.ModelUpload{Name: name, Body: profile}); err != nil {
			return err
		}
	}
	return nil
}
