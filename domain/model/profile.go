// Package model describes the models that Pawl may call, and what a call costs.
package model

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"net/url"
	"regexp"
	"strings"

	"pawl/domain"
)

// Default names the profile that is used where none is named.
const Default = "default"

// OpenAI is the endpoint that is used where none is given.
const OpenAI = "https://api.openai.com/v1"

// Profile is an OpenAI-compatible endpoint and a model on it. It names the
// variable that holds its key, so the key itself is never stored.
type Profile struct {
	Name        string `json:"name" required:"false"`
	BaseURL     string `json:"base_url" doc:"The endpoint, such as https://api.openai.com/v1"`
	Model       string `json:"model"`
	KeyVariable string `json:"key_variable,omitempty" doc:"The server's environment variable that holds the key"`
	Price       *Price `json:"price,omitempty" doc:"Paid work on a model with no price is refused"`
	Concurrency int    `json:"concurrency,omitempty" doc:"The most calls at once; 8 by default"`
	Context     int    `json:"context_tokens,omitempty" doc:"How many tokens the model can hold; 32,000 by default. Longer evidence is read in groups"`
}

// Window is how many tokens one call may hold.
func (p Profile) Window() int { return cmp.Or(p.Context, 32_000) }

// Lanes is how many calls may be under way at once.
func (p Profile) Lanes() int { return cmp.Or(p.Concurrency, defaultLanes) }

const defaultLanes = 8

// Identity tells models apart without showing their endpoints. Some servers ignore the model's name, so that is not enough.
func (p Profile) Identity() string {
	return fmt.Sprintf("%s@%08x", p.Model, crc32.ChecksumIEEE([]byte(strings.TrimRight(p.BaseURL, "/"))))
}

// Validate refuses a profile that could not be called, or that holds a secret.
func (p Profile) Validate() error {
	if err := checkAddress("base_url", p.BaseURL, OpenAI, p.KeyVariable, p.Concurrency); err != nil {
		return err
	}
	if p.Window() < 2000 || p.Window() > 10_000_000 {
		return domain.BadField("context_tokens", "must be from 2,000 to 10,000,000")
	}
	if p.Model == "" {
		return domain.BadField("model", "is required")
	}
	return domain.CheckName("name", p.Name)
}

var variableName = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)

// checkAddress repeats neither the URL nor the variable in its messages, in case one holds a secret.
func checkAddress(field, address, example, keyVariable string, concurrency int) error {
	endpoint, err := url.Parse(address)
	switch {
	case err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https":
		return domain.BadField(field, "must be an http or https URL, such as %s", example)
	case endpoint.User != nil || endpoint.RawQuery != "":
		return domain.BadField(field, "may not hold credentials or a query; name the key's variable in key_variable")
	case keyVariable != "" && !variableName.MatchString(keyVariable):
		return domain.BadField("key_variable", "must be the name of an environment variable, such as OPENAI_API_KEY, and not the key")
	case concurrency < 0 || concurrency > 1000:
		return domain.BadField("concurrency", "must be from 1 to 1000")
	}
	return nil
}
