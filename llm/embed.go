package llm

import (
	"context"

	openai "github.com/sashabaranov/go-openai"

	"pawl/domain/model"
)

// inputOverhead allows for the marks that a model puts around each text.
const inputOverhead = 8

// Embed returns an embedding for each of the request's Inputs. The bill and the error are as in Chat.
func (c *Client) Embed(ctx context.Context, p model.Profile, r Request) ([][]float32, model.Bill, error) {
	reply, err := c.complete(ctx, call{Request: r, profile: p})
	return reply.embeddings, reply.Bill, err
}

func (r Request) inputSize() (size int) {
	for _, input := range r.Inputs {
		size += len(input) + inputOverhead
	}
	return size
}

func (r Request) quoteEmbedding(price model.Price) model.Quote {
	return model.Quote{Calls: 1, Likely: price.Cost(model.Usage{Input: estimateTokens(r.inputSize())}), Ceiling: price.Ceiling(r.inputSize(), 0)}
}

// embed sends the call, and returns how to read a success.
func (c call) embed(ctx context.Context, client *openai.Client, x *exchange) (func() result, error) {
	response, err := client.CreateEmbeddings(ctx, openai.EmbeddingRequestStrings{Input: c.Inputs, Model: openai.EmbeddingModel(c.profile.Model)})
	return func() result {
		if err != nil || len(response.Data) == 0 {
			return c.unanswered(x.body, openai.ChatCompletionResponse{})
		}
		usage := model.Usage{Input: response.Usage.PromptTokens}
		if usage.Input <= 0 {
			usage = model.Usage{Input: estimateTokens(c.inputSize()), Estimated: true}
		}
		r := result{reply: c.billed(usage)}
		embeddings := make([][]float32, len(c.Inputs))
		for _, item := range response.Data {
			if item.Index >= 0 && item.Index < len(embeddings) {
				embeddings[item.Index] = item.Embedding
			}
		}
		for _, embedding := range embeddings {
			if len(embedding) == 0 || len(embedding) != len(embeddings[0]) {
				r.err = c.errorf(CodeInvalid, "the reply does not hold one embedding of the same size for each text")
				return r
			}
		}
		r.reply.embeddings = embeddings
		return r
	}, err
}
