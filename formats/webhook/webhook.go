// Package webhook writes a notice as a receiver gets it, and signs it as Standard Webhooks says.
package webhook

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"pawl/domain/notice"
)

const secretPrefix = "whsec_"

// NewSecret makes a signing secret.
func NewSecret() string {
	var key [32]byte
	rand.Read(key[:])
	return secretPrefix + base64.StdEncoding.EncodeToString(key[:])
}

// Header signs a body. The time is that of this try, since receivers refuse an old one.
func Header(secret, id string, now time.Time, body []byte) http.Header {
	key, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, secretPrefix)) // NewSecret made it
	timestamp, signature := strconv.FormatInt(now.Unix(), 10), hmac.New(sha256.New, key)
	signature.Write(fmt.Appendf(nil, "%s.%s.%s", id, timestamp, body))
	return http.Header{
		"Content-Type":      {"application/json"},
		"Webhook-Id":        {id},
		"Webhook-Timestamp": {timestamp},
		"Webhook-Signature": {"v1," + base64.StdEncoding.EncodeToString(signature.Sum(nil))},
	}
}

// Message is a notice as it leaves Pawl.
type Message struct {
	ID        string    `json:"id"`
	Workspace string    `json:"workspace"`
	At        time.Time `json:"at"`
	notice.Notice
}

// inert keeps names and reasons from becoming links, mentions or markup. Slack reads
// those only between angle brackets; services that imitate it also read a bare @name and [text](url).
var inert = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b", "](", "]\u200b(")

// Body is what a subscriber is sent.
func Body(m Message, to notice.Subscription) []byte {
	m.Link = to.ConsoleURL + m.Link
	var payload any = map[string]any{"type": m.Kind, "timestamp": m.At, "data": m}
	if to.Format == notice.Slack {
		text := strings.TrimSpace(fmt.Sprintf("[%s] %s\n%s", m.Workspace, m.Title, m.Text))
		payload = map[string]any{"text": inert.Replace(text + "\n" + m.Link), "mrkdwn": false, "unfurl_links": false, "unfurl_media": false}
	}
	body, _ := json.Marshal(payload) // it holds only text, numbers and Pawl's own time
	return body
}
