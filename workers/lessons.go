package workers

import (
	"context"
	"sync"

	"pawl/calls"
	"pawl/handlers"
	"pawl/projections"
)

// notebook holds the answers of each playbook's latest check on their way to the writer. They are never stored.
type notebook struct {
	pages sync.Map // a page for each projections.Book
}

type page struct {
	evaluation string
	lessons    *calls.Lessons
}

// of returns what a check has taught so far, which is nothing after a restart.
func (n *notebook) of(book projections.Book, evaluation string) *calls.Lessons {
	if kept, ok := n.pages.Load(book); ok && kept.(page).evaluation == evaluation {
		return kept.(page).lessons
	}
	blank := page{evaluation, new(calls.Lessons)}
	n.pages.Store(book, blank)
	return blank.lessons
}

func (n *notebook) drop(book projections.Book, evaluation string) {
	if kept, ok := n.pages.Load(book); ok && kept.(page).evaluation == evaluation {
		n.pages.CompareAndDelete(book, kept)
	}
}

// dropUnwanted forgets a finished evaluation's answers, unless the writer is still to see them.
func (w *Worker) dropUnwanted(ctx context.Context, call handlers.Call, book projections.Book, evaluation string) error {
	state, err := handlers.GetPlaybook.Do(ctx, w.service, call, &handlers.PlaybookAsOf{Name: book.Name})
	if err == nil && !state.Rewriting {
		w.lessons.drop(book, evaluation)
	}
	return err
}
