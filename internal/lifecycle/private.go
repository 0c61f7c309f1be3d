package lifecycle

import (
	"encoding/json"
	"fmt"
)

// privateFormat is the version of what Remember stores.
const privateFormat = 1

type envelope[T any] struct {
	Format int `json:"format"`
	Memory T   `json:"memory"`
}

// Remember encodes a resource's private state. The type must be one that encoding/json can encode.
func Remember[T any](memory T) json.RawMessage {
	encoded, err := json.Marshal(envelope[T]{Format: privateFormat, Memory: memory})
	if err != nil {
		panic(err)
	}
	return encoded
}

// Recall decodes a resource's private state. Having none gives the zero value.
func Recall[T any](state State) (T, error) {
	var stored envelope[T]
	if len(state.Private) == 0 {
		return stored.Memory, nil
	}
	err := json.Unmarshal(state.Private, &stored)
	switch {
	case stored.Format > privateFormat:
		err = fmt.Errorf("a newer azscale wrote this resource's private state (format %d); upgrade azscale", stored.Format)
	case err != nil:
		err = fmt.Errorf("this resource's private state is damaged (%w); remove the resource from state and import it", err)
	}
	return stored.Memory, err
}
