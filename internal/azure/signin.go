package azure

import (
	"context"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

// SignIn gets a token now, so that bad credentials show even when there is nothing to ask Azure.
// Later requests use the same token.
func (c *Client) SignIn(ctx context.Context) error {
	if _, failure := c.send(context.WithValue(ctx, signInOnly{}, true), call{method: http.MethodGet, url: c.endpoint}); failure != nil {
		return failure
	}
	return nil
}

// signInOnly is the context key of a request that is made only for the token that the pipeline
// caches on the way. As a policy, it keeps that request from being sent.
type signInOnly struct{}

// Do implements policy.Policy.
func (key signInOnly) Do(request *policy.Request) (*http.Response, error) {
	if request.Raw().Context().Value(key) == nil {
		return request.Next()
	}
	return answer{status: http.StatusNoContent}.response(request.Raw()), nil
}
