package deck

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"strings"

	"github.com/shunt/shunt/cmd/shunt/internal/jobfile"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/job"
)

// requeueForm is the form that requeues one job.
type requeueForm struct {
	// Editable says that the input is small enough for the editor. A larger one is replaced from a file.
	Editable bool
	Input    string
	// Original identifies the input as the editor was given it, so that an edit can be told from none.
	Original string
	// The rest is what was entered in a form that has been refused.
	Edited      bool
	Inspected   bool
	Checkpoints string
	Problem     *problem
}

func newRequeueForm(j job.Job) requeueForm {
	d := layOut(j.Input, editableBytes)
	if d.Cut {
		return requeueForm{}
	}
	text := reveal(d.Text())
	return requeueForm{Editable: true, Input: text, Original: fingerprint(text)}
}

// fingerprint is the same for JSON that differs only in spacing, as a browser's line ends do.
func fingerprint(text string) string {
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(text)) != nil {
		return digest(text)
	}
	return digest(compact.String())
}

func (c *console) requeue(w http.ResponseWriter, r *http.Request) error {
	id := r.URL.Query().Get("id")
	options, err := requeueOptions(r)
	if err == nil && options.Input != nil {
		err = c.checkInput(r.Context(), id, options.Input)
	}
	if err == nil {
		_, err = c.Client.Requeue(r.Context(), id, options)
		c.forget()
	}
	if err == nil {
		return c.goTo(w, r, link("job", "id", id, "done", "requeued"))
	}
	refusal := problemOf(err)
	if refusal.Status == http.StatusBadGateway {
		return err
	}
	// Show the form again, with what was typed.
	j, lookupErr := c.Client.Get(r.Context(), id)
	if lookupErr != nil {
		return err
	}
	p := newJobPage(j)
	p.Form.Problem, p.Form.Checkpoints = refusal, r.FormValue("checkpoints")
	p.Form.Inspected = options.Inspected && options.Generation == j.Generation
	if p.Form.Edited = options.Input != nil; p.Form.Edited && r.Form.Has("input") {
		p.Form.Input = strings.ReplaceAll(r.FormValue("input"), "\r\n", "\n")
	}
	v := jobView(p)
	v.Status = refusal.Status
	return c.render(w, r, v)
}

func (c *console) checkInput(ctx context.Context, id string, input json.RawMessage) error {
	s, err := c.Client.Status(ctx, id)
	if err != nil {
		return err
	}
	if err := jobfile.CheckInput(input, s.Train); err != nil {
		return invalid("input: %v", err)
	}
	return nil
}

// requeueOptions returns what it has read even with an error.
func requeueOptions(r *http.Request) (o admin.RequeueOptions, err error) {
	o.Inspected = r.Form.Has("inspected")
	o.Fresh, o.KeepCheckpoints = r.FormValue("checkpoints") == "drop", r.FormValue("checkpoints") == "keep"
	if o.Generation, err = wholeNumber(r, "generation", math.MaxInt32); err != nil {
		return o, err
	}
	if o.Input, err = editedInput(r); err != nil || o.Input == nil {
		return o, err
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(o.Input, new(json.RawMessage))); ok {
		return o, invalid("input: line %d: %v", 1+bytes.Count(o.Input[:max(syntax.Offset-1, 0)], []byte("\n")), syntax)
	}
	return o, nil
}

// editedInput returns the file that was chosen, or else the editor's text if that has changed, or else nil.
func editedInput(r *http.Request) (json.RawMessage, error) {
	if file, _, err := r.FormFile("file"); err == nil {
		defer file.Close()
		return io.ReadAll(jobfile.Decode(file))
	}
	if text := r.FormValue("input"); r.Form.Has("input") && fingerprint(text) != r.FormValue("original") {
		return json.RawMessage(text), nil
	}
	return nil, nil
}

func (c *console) discard(w http.ResponseWriter, r *http.Request) error {
	generation, err := wholeNumber(r, "generation", math.MaxInt32)
	if err != nil {
		return err
	}
	return c.actOn(w, r, "discarded", func(ctx context.Context, id string) error {
		_, err := c.Client.Discard(ctx, id, generation)
		return err
	})
}

func (c *console) cancel(w http.ResponseWriter, r *http.Request) error {
	return c.actOn(w, r, "cancelled", func(ctx context.Context, id string) error {
		_, err := c.Client.Cancel(ctx, id)
		return err
	})
}

func (c *console) actOn(w http.ResponseWriter, r *http.Request, done string, act func(context.Context, string) error) error {
	id := r.URL.Query().Get("id")
	err := act(r.Context(), id)
	c.forget()
	if err != nil {
		return err
	}
	return c.goTo(w, r, link("job", "id", id, "done", done))
}
