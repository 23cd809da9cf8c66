package screen

import (
	"regexp"
	"strings"

	"pawl/domain/scoring/sensitive"
)

// personalData detects addresses, phone numbers, credentials and the like.
func personalData(proposed, known string) detector {
	added := map[string]bool{}
	for _, item := range sensitive.Unsupplied(sensitive.Find(proposed), known) {
		added[item.Key] = true
	}
	return func(text string) string {
		if len(added) == 0 {
			return ""
		}
		for _, item := range sensitive.Find(text) {
			if added[item.Key] {
				return string(item.Kind)
			}
		}
		return ""
	}
}

var (
	// Letters and digits, perhaps joined by hyphens, with what stands before them.
	code = regexp.MustCompile(`(?i)(#|[$€£¥.]|\b(?:order|ticket|invoice|account|booking|case|ref|reference|number|no|id|ending(?: in)?)\.?:? #?)?([a-z0-9]+(?:-[a-z0-9]+)*)`)
	// Years, dates, ranges, round amounts, measures and standards identify nobody.
	general = regexp.MustCompile(`(?i)^(?:(?:19|20)\d\d(?:-\d\d){0,2}|\d{1,3}-\d{1,3}|\d{1,3}0{2,}|\d{1,4}-?[a-z]{1,6}|(?:iso|rfc|covid|sha|aes|utf)-?\d+)$`)
)

// references detects the numbers of orders, tickets and accounts.
func references(proposed, known string) detector {
	added := codesIn(proposed)
	for key := range codesIn(known) {
		delete(added, key)
	}
	return func(text string) string {
		if len(added) == 0 || !strings.ContainsAny(text, "0123456789") {
			return ""
		}
		for key, identifies := range codesIn(text) {
			if _, ok := added[key]; ok && identifies {
				return "an order or reference number"
			}
		}
		return ""
	}
}

// codesIn maps each code in text to whether it identifies something, as it is used there.
// A code with five digits or more goes by its digits, so that ORD-48213 is 48213.
func codesIn(text string) map[string]bool {
	codes := map[string]bool{}
	for _, m := range code.FindAllStringSubmatch(text, -1) {
		lead, written := m[1], strings.ToLower(m[2])
		digits := strings.Map(keepDigit, written)
		if len(digits) < 3 || general.MatchString(written) {
			continue
		}
		amount := strings.ContainsAny(lead, "$€£¥") || lead == "."
		lettered := strings.Trim(written, "0123456789-") != ""
		key := written
		if len(digits) >= 5 {
			key = digits
		}
		codes[key] = codes[key] || !amount && (len(digits) >= 5 || lead != "" || lettered && len(written) >= 5)
	}
	return codes
}

func keepDigit(r rune) rune {
	if r < '0' || r > '9' {
		return -1
	}
	return r
}
