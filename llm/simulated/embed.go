package simulated

import (
	"encoding/json"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"strings"

	"github.com/sashabaranov/go-openai"
)

const dimensions = 384

func serveEmbeddings(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Model string
		Input []string
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil || len(request.Input) == 0 {
		http.Error(w, `{"error": {"message": "a list of inputs is needed"}}`, http.StatusBadRequest)
		return
	}
	var response openai.EmbeddingResponse
	for i, text := range request.Input {
		response.Data = append(response.Data, openai.Embedding{Index: i, Embedding: embed(request.Model, text)})
		response.Usage.PromptTokens += 1 + len(text)/4
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(response)
}

// embed sums a fixed random direction for each long word, so texts are alike as far as they share such words.
func embed(model, text string) []float32 {
	vector := make([]float32, dimensions)
	vector[0] = 0.01 // a text with no long word still has a direction
	for _, word := range words(text) {
		if len(word) < 5 {
			continue
		}
		hash := fnv.New64a()
		hash.Write([]byte(model + " " + strings.TrimSuffix(word, "s")))
		direction := rand.NewPCG(hash.Sum64(), 0)
		for range 24 {
			bits := direction.Uint64()
			vector[bits>>1%dimensions] += float32(bits&1)*2 - 1
		}
	}
	return vector
}
