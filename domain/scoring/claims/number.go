package claims

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

var (
	clock = regexp.MustCompile(`(?i)^(\d{1,2})(?::(\d\d)(?::\d\d(?:\.\d+)?)?(?: ?([ap])\.?m\b)?|(?:\.([0-5]\d))? ?([ap])\.?m\b)`)
	// In order: 1.000,50; 1,000.50, 1,00,000 and 10 000; 5,50; and the plain 5, 5.5 or 1.2.3.
	numeral = regexp.MustCompile(`^(?:(\d{1,3}(?:\.\d{3})+,\d\d?\b)|\d{1,3}(?:,\d\d)*(?:,\d{3}| 000)+\b(?:\.\d+)?|(\d+,\d\d\b)|\d+(?:\.\d+)*)`)
	listed  = regexp.MustCompile(`^\d+(?:\.\d+)*`)
	scale   = regexp.MustCompile(`^(?:[kKM]| thousand| million| billion)\b`)
	suffix  = regexp.MustCompile(`^[ -]?([%$€£¥₹]|[A-Za-z]+)`)
	ungroup = strings.NewReplacer(",", "", " ", "")
	named   = regexp.MustCompile(`(?:[A-Za-z]|[A-Z]-)$`)
	jargon  = regexp.MustCompile(`^(?:2FA|[23]D|[345]G)\b`)
)

var zeros = map[string]int{"k": 3, "K": 3, " thousand": 3, "M": 6, " million": 6, " billion": 9}

const currencies = "$€£¥₹"

// units are the ones that keep numbers apart: "30 days" does not bear out "$30".
var units = map[string]string{
	"$": "$", "usd": "$", "dollar": "$", "€": "€", "eur": "€", "euro": "€", "£": "£", "gbp": "£", "¥": "¥", "₹": "₹",
	"%": "%", "percent": "%", "minute": "minute", "min": "minute", "hour": "hour", "hr": "hour",
	"day": "day", "week": "week", "month": "month", "year": "year",
}

// readNumber reads the number or time that rest starts with, and measures it.
func readNumber(before, rest string) (c Claim, size int) {
	if m := clock.FindStringSubmatch(rest); m != nil {
		return timeOfDay(m[0], atoi(m[1]), cmp.Or(m[2], m[4], "00"), strings.ToLower(m[3]+m[5])), len(m[0])
	}
	written, value := readNumeral(before, rest)
	values := []string{value}
	if word := scale.FindString(rest[len(written):]); word != "" {
		written += word
		values = append(values, shift(value, zeros[word]))
	}
	size = len(written)

	unit := ""
	if sign, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(before, " ")); strings.ContainsRune(currencies, sign) {
		unit, written = string(sign), string(sign)+written
	} else if m := suffix.FindStringSubmatch(rest[size:]); m != nil {
		if unit = unitOf(m[1]); unit != "" {
			written += m[0]
		}
	}
	c = quantity(written, unit, values...)
	if size <= 2 && named.MatchString(before[max(0, len(before)-2):]) || jargon.MatchString(rest) {
		c.readings = nil // part of a name, such as MP3 or COVID-19
	}
	return c, size
}

// readNumeral returns a number as written, and with no grouping or needless zeros.
func readNumeral(before, rest string) (written, value string) {
	m := numeral.FindStringSubmatch(rest)
	switch written = m[0]; {
	case strings.HasSuffix(before, "[") || strings.HasSuffix(before, ","): // in a list, as [100,200]
		written = listed.FindString(rest)
		return written, shift(written, 0)
	case m[1] != "" || m[2] != "":
		return written, shift(strings.Replace(strings.ReplaceAll(written, ".", ""), ",", ".", 1), 0)
	default:
		return written, shift(ungroup.Replace(written), 0)
	}
}

// shift multiplies a decimal by a power of ten, as text so that long numbers stay exact.
func shift(decimal string, places int) string {
	whole, fraction, _ := strings.Cut(decimal, ".")
	if strings.Contains(fraction, ".") {
		return decimal // a version or an address
	}
	fraction += strings.Repeat("0", places)
	whole = cmp.Or(strings.TrimLeft(whole+fraction[:places], "0"), "0")
	return strings.TrimSuffix(whole+"."+strings.TrimRight(fraction[places:], "0"), ".")
}

func unitOf(word string) string { return units[strings.TrimSuffix(strings.ToLower(word), "s")] }

// quantity matches numbers with the same unit, or with none on either side:
// a tool's {"price": 5} bears out "$5".
func quantity(written, unit string, values ...string) Claim {
	c := Claim{Kind: Number, Text: written}
	if unit != "" && strings.Contains(currencies, unit) {
		c.Kind = Price
	}
	for _, value := range values {
		c.implies = append(c.implies, value, value+" "+unit)
		if unit == "" {
			c.readings = append(c.readings, value)
		} else {
			c.readings = append(c.readings, value+" "+unit, value+" ")
		}
	}
	return c
}

// timeOfDay matches 5pm with 17:00, and with the bare 5 of "from 9 to 5".
func timeOfDay(written string, hour int, minutes, half string) Claim {
	hours := []int{hour}
	switch {
	case half == "p":
		hours[0] = hour%12 + 12
	case half == "a":
		hours[0] = hour % 12
	case hour < 12:
		hours = append(hours, hour+12)
	}
	c := Claim{Kind: Number, Text: written}
	for _, h := range hours {
		c.readings = append(c.readings, "time "+strconv.Itoa(h)+":"+minutes)
	}
	c.implies = append([]string{strconv.Itoa(hour)}, c.readings...)
	if minutes == "00" {
		c.readings = append(c.readings, strconv.Itoa(hour)+" ")
	}
	return c
}

var numberWords = func() map[string]int {
	values := map[string]int{"first": 1, "second": 2, "third": 3, "dozen": 12, "hundred": 100, "thousand": 1000}
	for i, word := range strings.Fields("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen") {
		values[word] = i
	}
	for i, word := range strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety") {
		values[word] = 20 + 10*i
	}
	return values
}()

// spelledNumbers lets a source's "thirty days" bear out "30 days". Answers are
// not read for them: "one of our agents" claims nothing.
func spelledNumbers(text string) []Claim {
	var found []Claim
	previous := 0
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !isLatin(r) }) {
		n, ok := numberWords[word]
		switch {
		case !ok:
			previous = 0
			continue
		case previous >= 20 && previous > n:
			n += previous
		case previous > 0 && previous < n && n >= 100:
			n *= previous
		}
		previous = n
		found = append(found, quantity(word, "", strconv.Itoa(n)))
	}
	return found
}
