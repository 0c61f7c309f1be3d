package arm

import (
	"errors"
	"net/http"
	"strings"
	"unicode/utf8"
)

// ARM's limits on a resource's tags.
const (
	maxTags     = 50
	maxTagName  = 512
	maxTagValue = 256
)

// CheckTags refuses a document whose tags ARM would not take.
func CheckTags(doc Doc) error {
	tags := doc.Doc("tags")
	if tags == nil && doc.Has("tags") {
		return invalidContent(errors.New("tags must be an object"))
	}
	if len(tags) > maxTags {
		return Errorf(http.StatusBadRequest, "InvalidTag", "A resource can have at most %d tags, not %d.", maxTags, len(tags))
	}
	for name, value := range tags {
		switch value := value.(type) {
		case Doc, []any:
			return invalidContent(errors.New("a tag's value must be a string"))
		case string:
			if utf8.RuneCountInString(value) > maxTagValue {
				return Errorf(http.StatusBadRequest, "InvalidTagValueLength", "The value of tag '%s' is longer than %d characters.", name, maxTagValue)
			}
		}
		// Azure's own hidden-link tags hold resource IDs, slashes included.
		reserved := strings.ContainsAny(name, `<>%&\?/`) && !strings.HasPrefix(name, "hidden-")
		if reserved || utf8.RuneCountInString(name) > maxTagName {
			return Errorf(http.StatusBadRequest, "InvalidTagNameCharacters", `The tag name '%s' is too long or contains one of <>%%&\?/.`, name)
		}
	}
	return nil
}
