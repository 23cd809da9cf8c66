package api

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strings"

	"pawl/handlers"
	"pawl/projections"
)

// Client calls a Pawl server.
type Client struct {
	URL, Key string
}

// Call runs an operation on the server. A refusal is a *Problem.
func Call[In, Out any](ctx context.Context, c Client, op *handlers.Operation[In, Out], in In) (out Out, err error) {
	response, err := c.send(ctx, &op.Spec, in, "application/json")
	if err != nil {
		return out, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if document, raw := any(&out).(rawOutput); raw {
		*document.Raw() = handlers.Document{ContentType: response.Header.Get("Content-Type"), ETag: response.Header.Get("ETag"), Body: body}
	} else if err == nil && response.StatusCode != http.StatusNoContent {
		err = json.Unmarshal(body, &out)
	}
	return out, err
}

// Follow hands over events as they happen, until each fails or the stream ends.
func (c Client) Follow(ctx context.Context, query handlers.EventQuery, each func(projections.Event) error) error {
	response, err := c.send(ctx, &handlers.ListEvents.Spec, query, eventStream)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	for lines := bufio.NewReader(response.Body); ; {
		line, err := lines.ReadBytes('\n')
		if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok && err == nil {
			var event projections.Event
			if err = json.Unmarshal(data, &event); err == nil {
				err = each(event)
			}
		}
		if err != nil {
			return err
		}
	}
}

func (c Client) send(ctx context.Context, spec *handlers.Spec, in any, accept string) (*http.Response, error) {
	request, err := layoutOf(spec).request(ctx, strings.TrimRight(c.URL, "/"), reflect.ValueOf(in))
	if err != nil {
		return nil, err
	}
	if request.Header.Set("Accept", accept); c.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.Key)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	defer response.Body.Close()
	problem := new(Problem)
	if json.NewDecoder(response.Body).Decode(problem) != nil || problem.Code == "" {
		return nil, fmt.Errorf("%s answered %s, and does not look like a Pawl server", request.URL.Host, response.Status)
	}
	return nil, problem
}

// request is the inverse of read.
func (l *layout) request(ctx context.Context, server string, in reflect.Value) (*http.Request, error) {
	path, query := l.path, url.Values{}
	for _, p := range l.params {
		switch field := in.FieldByIndex(p.Index); {
		case p.in == "path":
			path = strings.Replace(path, "{"+p.name+"}", url.PathEscape(fmt.Sprint(field)), 1)
		case !field.IsZero():
			query.Set(p.name, fmt.Sprint(reflect.Indirect(field)))
		}
	}
	if len(query) > 0 {
		path += "?" + query.Encode()
	}
	var body []byte
	if l.body != nil {
		value := in.FieldByIndex(l.body.Index).Interface()
		var raw bool
		if body, raw = value.([]byte); !raw {
			var err error
			if body, err = json.Marshal(value); err != nil {
				return nil, err
			}
		}
	}
	if int64(len(body)) > l.spec.MaxBody { // the server would hang up before it was all sent
		return nil, problemOf(tooLarge(l.spec.MaxBody))
	}
	return http.NewRequestWithContext(ctx, l.method, server+path, bytes.NewReader(body))
}
