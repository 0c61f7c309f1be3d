package lifecycle_test

import (
	"fmt"
	"testing"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/azscale/azscale/internal/lifecycle"
)

func TestDecode(t *testing.T) {
	blocks := cty.List(cty.Object(map[string]cty.Type{"n": cty.Number}))
	for _, c := range []struct {
		as           cty.Type
		source, want string
	}{
		{cty.Number, `9007199254740993`, `9007199254740993`},
		{cty.Number, `"0.1"`, `0.1`},
		{cty.String, `1.10`, `"1.10"`},
		{cty.Bool, `"true"`, `true`},
		{cty.Map(cty.String), `{"a":null,"b":true}`, `{"a":null,"b":"true"}`},
		{cty.Map(cty.String), `{}`, `{}`},
		{cty.Set(cty.String), `null`, `null`},
		{cty.List(cty.String), `[null,"a"]`, `[null,"a"]`},
		{blocks, `null`, `[]`},
		{blocks, `[null,{"other":1}]`, `[{"n":null}]`},
		{blocks, `{}`, `is not a list of blocks`},
		{blocks, `["secret"]`, `is not an object`},
		{blocks, `[{"n":"secret"}]`, `n is not a number`},
		{blocks, `[{"n":secret`, `is not JSON`},
	} {
		value, err := lifecycle.Decode([]byte(c.source), c.as)
		got := fmt.Sprint(err)
		if err == nil {
			encoded, _ := ctyjson.Marshal(value, c.as)
			got = string(encoded)
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.source, got, c.want)
		}
	}
}
