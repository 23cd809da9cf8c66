package console

import (
	"pawl/domain/access"
	"pawl/domain/dataset"
	"pawl/domain/knowledge"
	"pawl/domain/model"
	"pawl/domain/resource"
	"pawl/handlers"
	"pawl/projections"
)

var _ = define("/datasets", "datasets", "dataset_list", func(v *visit) handlers.Page[projections.DatasetSummary] {
	return read(v, handlers.ListDatasets, v.paging(50))
})

type datasetPage struct {
	projections.DatasetSummary
	API      string
	List     handlers.Page[dataset.Numbered]
	Models   []model.Profile
	ToReview []handlers.ToReview
}

var _ = define("/datasets/{name}", "datasets", "dataset_show", func(v *visit) datasetPage {
	ref := handlers.DatasetRef{Name: v.PathValue("name")}
	v.call.Caller = v.call.Caller.On(access.Dataset(ref.Name))
	return datasetPage{
		DatasetSummary: read(v, handlers.GetDataset, ref), API: path("/v1/datasets/%s", ref.Name), Models: items(v, handlers.ListModels, everything),
		List:     read(v, handlers.ListCases, handlers.CasePage{DatasetRef: ref, Paging: v.paging(50)}),
		ToReview: items(v, handlers.ListDatasetReview, handlers.DatasetPage{DatasetRef: ref, Limit: 10}),
	}
})

// shelf is what differs between the pages of skills and those of context files.
type shelf struct {
	Kind          resource.Kind
	Title, Folder string // the folder is the same in the console and in the API
	Edit          access.Permission
}

type textList struct {
	shelf
	List handlers.Page[resource.Text]
}

type textPage struct {
	shelf
	Text     resource.Text
	API      string
	Proposal *handlers.Proposal
	Request  *handlers.Request
	Datasets []projections.DatasetSummary
}

func defineTexts[K handlers.TextKind](s shelf, list *handlers.Operation[handlers.Paging, handlers.Page[resource.Text]], get *handlers.Operation[handlers.TextRef[K], resource.Text], ops handlers.Revisions[K]) *page {
	define("/"+s.Folder, s.Folder, "text_list", func(v *visit) textList { return textList{s, read(v, list, v.paging(50))} })
	return define("/"+s.Folder+"/{name}", s.Folder, "text_show", func(v *visit) textPage {
		ref := handlers.TextRef[K]{Name: v.PathValue("name")}
		v.call.Caller = v.call.Caller.On(access.Resource(s.Kind.ID(ref.Name)))
		p := textPage{shelf: s, Text: read(v, get, ref), API: path("/v1/%s/%s", s.Folder, ref.Name), Proposal: maybe(v, ops.Proposal, ref), Datasets: items(v, handlers.ListDatasets, everything)}
		if id := v.query("request"); id != "" {
			p.Request = maybe(v, ops.Request, handlers.TextWait[K]{TextRef: ref, ID: id})
		}
		return p
	})
}

var (
	_ = defineTexts(shelf{resource.Skill, "Skills", "skills", access.EditSkills}, handlers.ListSkills, handlers.GetSkill, handlers.SkillRevisions)
	_ = defineTexts(shelf{resource.ContextFile, "Context", "context-files", access.EditContext}, handlers.ListContextFiles, handlers.GetContextFile, handlers.ContextRevisions)
)

var _ = define("/knowledge", "knowledge", "knowledge_list", func(v *visit) handlers.Page[handlers.KnowledgeBase] {
	return read(v, handlers.ListBases, v.paging(50))
})

type basePage struct {
	handlers.KnowledgeBase
	API      string
	List     handlers.Page[knowledge.Entry]
	Document *knowledge.Document
	Models   []model.Profile
}

var _ = define("/knowledge/{name}", "knowledge", "knowledge_show", func(v *visit) basePage {
	ref := handlers.BaseRef{Name: v.PathValue("name")}
	v.call.Caller = v.call.Caller.On(access.Knowledge(ref.Name))
	p := basePage{KnowledgeBase: read(v, handlers.GetBase, handlers.BaseWait{BaseRef: ref}), API: path("/v1/knowledge/%s", ref.Name), Models: items(v, handlers.ListModels, everything)}
	p.List = read(v, handlers.ListDocuments, handlers.BasePage{BaseRef: ref, Paging: v.paging(50)})
	if name := v.query("document"); name != "" {
		p.Document = maybe(v, handlers.GetDocument, handlers.DocumentRef{BaseRef: ref, Document: name})
	}
	return p
})
