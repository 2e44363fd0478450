package table

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestJSONLines(t *testing.T) {
	checkAtEverySplitSize(t, "f.jsonl", []string{"a", "b"}, []example{
		{"blank lines", "\uFEFF\n \r\n{\"a\":1,\"b\":\"x\"}\r\n\n\uFEFF { \"b\" : true , \"a\" : [1, {}] } ", "1|x;[1, {}]|true;"},
		{"null and missing", "{}\n{\"a\":null}\n{\"c\":{\"a\":1},\"b\":\"\"}\n", "<null>|<null>;<null>|<null>;<null>|;"},
		{"escapes", `{"\u0061":"\"\\\/\n\u00e9","b":"\ud83d\ude00\ud83dx"}`, "\"\\/\né|😀\uFFFDx;"},
		{"exact key wins", `{"A":1,"a":2," a":3," B ":4}`, "2|4;"},
		{"ambiguous keys", "{\"A\":1,\" a\":2}\n{\"a\":1,\"b\":2}", `f.jsonl, line 1 ...fits the keys " a" and "A";1|2;`},
		{"cut off", "{\"a\":1,\"b\":2}\n{\"a\":1,\"b\":2,\"c\":\"x", "1|2;f.jsonl, line 2 (offset 14): the JSON is cut off..."},
		{"malformed in another key", `{"a":1,"b":2,"c":[1,]}`, "f.jsonl, line 1 ...malformed at byte 21..."},
		{"two on a line", `{"a":1,"b":2}{"a":1,"b":2}`, "f.jsonl, line 1 ...follows the JSON object;"},
		{"not an object", "7\n", `f.jsonl, line 1 ..."7" is not a JSON object...`},
		{"array", "[\n{\"a\":1,\"b\":2}\n]", "FINAL f.jsonl, line 1 ...JSON array..."},
		{"pretty", "{\n  \"a\": 1\n}\n", "FINAL f.jsonl, line 1 ...several lines..."},
		{"key that no object has", "{\"a\":1,\"c\":2}\n{\"a\":3}\n", `...FINAL f.jsonl: no object has the key "b"; the first has "a", "c"`},
	})
	checkAtEverySplitSize(t, "f.jsonl", []string{"a", "a"}, []example{{"one column twice", `{"a":1}`, "1|1;"}})
}

func TestDeepJSONIsRefused(t *testing.T) {
	_, err := newObjectScanner([]Column{{Name: "a"}}).scan([]byte(`{"x":` + strings.Repeat("[", 1e6)))
	if err == nil || !strings.Contains(err.Error(), "levels deep") {
		t.Errorf("got %v", err)
	}
}

// The scanner reads two objects, so that it foresees keys in the second.
func FuzzJSON(f *testing.F) {
	f.Add([]byte(`"a":-1.5e+3,"b":[true,{"c":null}]}`), []byte(`"a":"\ud83d\ude00\t" , "b":0}`))
	f.Add([]byte(`"b":"12345678\\","a":123456789012}`), []byte(`"b":01}`))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		scanner := newObjectScanner([]Column{{Name: "a"}})
		for _, rest := range [][]byte{first, second} {
			object := append([]byte("{"), rest...)
			cells, err := scanner.scan(object)
			var members map[string]json.RawMessage
			wantErr := json.Unmarshal(object, &members)
			if (err == nil) != (wantErr == nil) && !strings.Contains(describe(nil, err), "ambiguous") && len(object) < maxJSONDepth {
				t.Fatalf("%q: got %v, want %v", object, err, wantErr)
			}
			want, present := members["a"]
			if err != nil || !present || !utf8.Valid(want) {
				continue
			}
			var text string
			if json.Unmarshal(want, &text) == nil {
				want = []byte(text)
			}
			if !bytes.Equal(cells[0], want) {
				t.Fatalf("%q: got %q, want %q", object, cells[0], want)
			}
		}
	})
}

// An objectScanner that has seen an object's keys passes its members in another
// way, with vector instructions where there are any.
func TestForeseenObjectsReadLikeNewOnes(t *testing.T) {
	keys := rapid.SampledFrom([]string{`"a":`, `"b": `, ` "A" :  `, `"c":`, `"` + strings.Repeat("k", 28) + `":`, `"` + strings.Repeat("k", 40) + `":`})
	values := rapid.OneOf(
		rapid.StringMatching(`-?(0|[1-9][0-9]{0,3}|[0-9]{29,34})(\.[0-9]{0,3}|\.[0-9]{30,33})?([eE]-?[0-9])?`),
		rapid.StringMatching(`"([a é\x7f]{0,5}|x{60,70}|x{126,130})(\\[n"x]|\t|\x1f)?y?"`),
		rapid.SampledFrom([]string{"true", "false", "null", "fals", "falsy", "nul", "-", "/", ":", "01", "-01", "1:", "1/", "[1]", `{"a":1}`}))
	columns := []Column{{Name: "a"}, {Name: "b", raw: true}}
	read := func(s *objectScanner, object []byte) string {
		cells, err := s.scan(object)
		return fmt.Sprintf("%#v %v", cells, err)
	}
	rapid.Check(t, func(t *rapid.T) {
		var first, second []string
		for _, key := range rapid.SliceOfN(keys, 1, 5).Draw(t, "keys") {
			first, second = append(first, key+"1"), append(second, key+values.Draw(t, "value"))
		}
		object := []byte("{" + strings.Join(second, ",") + "}")
		for length := range len(object) { // what was cut off still follows in memory
			taught := newObjectScanner(columns)
			read(taught, []byte("{"+strings.Join(first, ",")+"}"))
			if got, want := read(taught, object[:length+1]), read(newObjectScanner(columns), object[:length+1]); got != want {
				t.Fatalf("%s: got %s, want %s", object[:length+1], got, want)
			}
		}
	})
}
