package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pawl/domain"
	"pawl/domain/knowledge"
	"pawl/handlers"
)

func (s *session) knowledge() *cobra.Command {
	return group("knowledge", "Keep the documents that agents search, and see what they lack",
		s.knowledgeAdd(), s.knowledgeList(), s.knowledgeRemove(), s.knowledgeIndex(), s.knowledgeSearch(), s.gaps(), s.dismissGap(), s.reopenGap(), s.coverGap(), s.knowledgeDraft())
}

// documentFiles maps the name of each document to its path. In a folder, the name is the path within it.
func (s *session) documentFiles(path string) (files [][2]string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return [][2]string{{filepath.Base(path), path}}, nil //nolint:nilerr // reading it will say what is wrong
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch hidden := name != "." && strings.HasPrefix(filepath.Base(name), "."); {
		case err != nil:
			return domain.Invalid.Errorf("unreadable_file", "%s: %v", path, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
		case slices.Contains([]string{".md", ".markdown", ".mdx", ".txt", ".json"}, strings.ToLower(filepath.Ext(name))):
			files = append(files, [2]string{name, filepath.Join(path, name)})
		default:
			s.note("Skipped %s: it is not Markdown, text or JSON.", filepath.Join(path, name))
		}
		return nil
	})
	if err == nil && files == nil {
		err = domain.Invalid.Errorf("no_documents", "%s holds no .md, .txt or .json file", path)
	}
	return files, err
}

// readDocuments checks every file before any is sent, and packs them into requests.
func (s *session) readDocuments(paths []string, metadata map[string]string) (batches [][]knowledge.Upload, err error) {
	var uploads []knowledge.Upload
	for _, path := range paths {
		files, err := s.documentFiles(path)
		for i := 0; i < len(files) && err == nil; i++ {
			var text []byte
			text, err = s.read(files[i][1], knowledge.MaxDocument)
			uploads = append(uploads, knowledge.Upload{Name: files[i][0], Text: string(text), Metadata: metadata})
		}
		if err != nil {
			return nil, err
		}
	}
	size := 0
	for _, upload := range uploads {
		encoded, _ := json.Marshal(upload)
		if size += len(encoded) + 1; batches == nil || size > handlers.MaxUploadBytes-1024 || len(batches[len(batches)-1]) == handlers.MaxUploadDocuments {
			batches, size = append(batches, nil), len(encoded)+1
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], upload)
	}
	_, err = knowledge.ReadAll(uploads)
	return batches, err
}

// indexed waits until a change has been made, or has failed.
func (s *session) indexed(change handlers.BaseChange, err error) (handlers.BaseChange, error) {
	for change.Indexing && err == nil {
		change.KnowledgeBase, err = call(s, handlers.GetBase, handlers.BaseWait{Name: change.Name, Wait: 30})
		if change.Trouble != "" {
			err = fmt.Errorf("that change to %s was not made: %s", change.Name, change.Trouble)
		}
	}
	return change, err
}

func searchedBy(base handlers.KnowledgeBase) string { return cmp.Or(base.EmbeddingModel, "full text") }

func (s *session) sayBase(change handlers.BaseChange) {
	s.say("%s changed. %s holds %s in %s, searched by %s.", domain.Count(change.Changed, "document"), change.Name,
		domain.Count(change.Documents, "document"), domain.Count(change.Passages, "passage"), searchedBy(change.KnowledgeBase))
}

func (s *session) knowledgeAdd() *cobra.Command {
	var metadata map[string]string
	var yes bool
	c := s.command("add NAME FILE|DIR...", "Add or replace Markdown, text and JSON documents in a knowledge base, and create it if need be",
		"  pawl knowledge add help docs/ --meta language=en\n  pawl knowledge search help 'Can I return a coat?'", cobra.MinimumNArgs(2), func(args []string) error {
			batches, err := s.readDocuments(args[1:], metadata)
			var total handlers.BaseChange
			for i := 0; i < len(batches) && err == nil; i++ {
				in := handlers.BaseWith[handlers.DocumentBatch]{Name: args[0], Body: handlers.DocumentBatch{Documents: batches[i], Confirmed: yes}}
				var change handlers.BaseChange
				change, err = s.indexed(paid(s, handlers.AddDocuments, &in, &in.Body.Confirmed))
				total = handlers.BaseChange{KnowledgeBase: change.KnowledgeBase, Changed: total.Changed + change.Changed, Quote: total.Quote.Plus(change.Quote)}
			}
			return show(s, total, err, s.sayBase)
		})
	c.Flags().StringToStringVar(&metadata, "meta", nil, "KEY=VALUE that searches can filter these documents by")
	c.Flags().BoolVarP(&yes, "yes", "y", false, "accept the price without being asked")
	return c
}

func (s *session) knowledgeIndex() *cobra.Command {
	var in handlers.BaseWith[handlers.BaseSettings]
	var profile string
	var fullText bool
	var minScore float64
	var c *cobra.Command
	c = s.command("index NAME", "Choose how a knowledge base is searched, and index it afresh if that has changed",
		"  pawl knowledge index help --model embedder", cobra.ExactArgs(1), func(args []string) error {
			if in.Name = args[0]; profile != "" || fullText {
				in.Body.EmbeddingModel = &profile
			}
			if c.Flags().Changed("min-score") {
				in.Body.MinScore = &minScore
			}
			change, err := s.indexed(paid(s, handlers.ConfigureBase, &in, &in.Body.Confirmed))
			return show(s, change, err, s.sayBase)
		})
	c.Flags().StringVar(&profile, "model", "", "the profile of an embedding model")
	c.Flags().BoolVar(&fullText, "full-text", false, "use no model")
	c.Flags().Float64Var(&minScore, "min-score", 0, "the score from which a passage is close; 0 for the default")
	c.Flags().BoolVar(&in.Body.Reindex, "again", false, "index it afresh even if the model looks the same")
	c.Flags().BoolVarP(&in.Body.Confirmed, "yes", "y", false, "accept the price without being asked")
	c.MarkFlagsMutuallyExclusive("model", "full-text")
	return c
}

func (s *session) knowledgeList() *cobra.Command {
	return s.command("list [NAME]", "List the knowledge bases, or the documents of one", "  pawl knowledge list help", cobra.MaximumNArgs(1), func(args []string) error {
		if len(args) == 0 {
			page, err := every(s, handlers.ListBases)
			return show(s, page, err, func(page handlers.Page[handlers.KnowledgeBase]) {
				rows := [][]any{{"NAME", "DOCUMENTS", "PASSAGES", "SEARCHED BY", "TROUBLE"}}
				for _, base := range page.Items {
					rows = append(rows, []any{base.Name, base.Documents, base.Passages, searchedBy(base), cmp.Or(base.Unsearchable, base.Trouble, "-")})
				}
				s.table(rows)
			})
		}
		query := handlers.BasePage{Name: args[0]}
		page, err := all(s, handlers.ListDocuments, &query, &query.Paging)
		return show(s, page, err, func(page handlers.Page[knowledge.Entry]) {
			rows := [][]any{{"DOCUMENT", "PASSAGES", "CHANGED", "TITLE"}}
			for _, entry := range page.Items {
				rows = append(rows, []any{entry.Name, entry.Passages, moment(entry.At), entry.Title})
			}
			s.table(rows)
		})
	})
}

func (s *session) knowledgeRemove() *cobra.Command {
	return s.command("remove NAME DOCUMENT", "Take a document out of a knowledge base", "  pawl knowledge remove help returns.md", cobra.ExactArgs(2), func(args []string) error {
		if strings.Trim(args[1], "./") == "" {
			return knowledge.NoDocument(args[1])
		}
		change, err := call(s, handlers.RemoveDocument, handlers.DocumentRef{Name: args[0], Document: args[1]})
		return show(s, change, err, s.sayBase)
	})
}

func (s *session) knowledgeSearch() *cobra.Command {
	var r handlers.SearchRequest
	c := s.command("search NAME QUESTION", "Search a knowledge base", "  pawl knowledge search help 'Can I return a coat?' --limit 3", cobra.MinimumNArgs(2), func(args []string) error {
		r.Bases, r.Text = args[:1], strings.Join(args[1:], " ")
		result, err := call(s, handlers.Search, handlers.With[handlers.SearchRequest]{Body: r})
		return show(s, result, err, func(result handlers.SearchResult) {
			for _, hit := range result.Passages {
				s.say("%.2f  %s\n%s\n", hit.Score, hit.Document, indent(hit.Text))
			}
			if result.Topic != "" {
				s.say("Nothing close was found. It is a gap of %s, in the topic %s.", r.Playbook, result.Topic)
			} else if !result.Found {
				s.say("Nothing close was found.")
			}
		})
	})
	c.Flags().IntVar(&r.Limit, "limit", 0, "the most passages to show (default 5)")
	c.Flags().StringArrayVar(&r.Documents, "document", nil, "search only this document; may be repeated")
	c.Flags().StringToStringVar(&r.Metadata, "meta", nil, "search only documents with this KEY=VALUE")
	c.Flags().StringVar(&r.Playbook, "playbook", "", "count it as a real question to this playbook, and as a gap if nothing close is found")
	return c
}
