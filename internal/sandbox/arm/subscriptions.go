package arm

func (c *Cloud) routeSubscriptions() {
	c.Handle("GET /tenants", func(*Request) (*Response, error) {
		return OK(Doc{"value": []any{Doc{"id": "/tenants/" + TenantID, "tenantId": TenantID}}}), nil
	})
	c.Handle("GET /subscriptions", func(*Request) (*Response, error) {
		return OK(Doc{"value": []any{subscription(SubscriptionID)}}), nil
	})
	c.Handle("GET "+InSubscription, func(r *Request) (*Response, error) {
		return OK(subscription(r.Subscription())), nil
	})
	c.Handle("GET "+InSubscription+"/providers", listProviders)
	getProvider := func(r *Request) (*Response, error) { return OK(provider(r, r.Param("namespace"))), nil }
	c.Handle("GET "+InSubscription+"/providers/{namespace}", getProvider)
	c.Handle("POST "+InSubscription+"/providers/{namespace}/register", getProvider)
}

func subscription(id string) Doc {
	return Doc{
		"id": "/subscriptions/" + id, "subscriptionId": id, "tenantId": TenantID,
		"displayName": "azscale sandbox", "state": "Enabled",
	}
}

func listProviders(r *Request) (*Response, error) {
	var providers []any
	for _, name := range []string{
		"Authorization", "Compute", "ContainerService", "Insights", "KeyVault", "ManagedIdentity",
		"Network", "OperationalInsights", "Resources", "ServiceFabric", "Storage",
	} {
		providers = append(providers, provider(r, "Microsoft."+name))
	}
	return OK(Doc{"value": providers}), nil
}

func provider(r *Request, namespace string) Doc {
	return Doc{
		"id":        "/subscriptions/" + r.Subscription() + "/providers/" + namespace,
		"namespace": namespace, "registrationState": "Registered", "resourceTypes": []any{},
	}
}
