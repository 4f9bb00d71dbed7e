package demo

import (
	"fmt"
	"math/rand/v2"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// An operation is a request that a service handles, with the calls that it makes in turn.
type operation struct {
	service  string
	method   string
	route    string
	medianMs float64
	// database and statement, if set, are a query that it runs before its calls.
	database, statement string
	calls               []operation
}

// A journey is a request from outside, and its share of the traffic in percent.
type journey struct {
	percent int
	operation
}

func journeys() []journey {
	product := operation{"catalog", "GET", "/products/{id}", 3, "postgresql", "SELECT * FROM products WHERE id = $1", nil}
	search := operation{"catalog", "GET", "/search", 14, "postgresql", "SELECT id FROM products WHERE name ILIKE $1 LIMIT 20", nil}
	stock := operation{"inventory", "GET", "/stock/{id}", 2, "postgresql", "SELECT quantity FROM stock WHERE product_id = $1", nil}
	reserve := operation{"inventory", "POST", "/reservations", 5, "postgresql", "UPDATE stock SET quantity = quantity - $1 WHERE product_id = $2", nil}
	readCart := operation{"cart", "GET", "/carts/{user}", 1, "redis", "HGETALL cart:?", nil}
	addToCart := operation{"cart", "POST", "/carts/{user}/items", 2, "redis", "HINCRBY cart:? ? ?", nil}
	charge := operation{service: "payment", method: "POST", route: "/charges", medianMs: 90}
	quote := operation{service: "shipping", method: "POST", route: "/quotes", medianMs: 18}
	order := operation{"checkout", "POST", "/orders", 8, "postgresql", "INSERT INTO orders (user_id, total) VALUES ($1, $2)", []operation{readCart, reserve, quote, charge}}
	page := func(method, route string, calls ...operation) operation {
		return operation{service: "frontend", method: method, route: route, medianMs: 4, calls: calls}
	}
	return []journey{
		{40, page("GET", "/product/{id}", product, stock)},
		{20, page("GET", "/search", search)},
		{20, page("POST", "/cart", product, addToCart)},
		{20, page("POST", "/checkout", order)},
	}
}

// A pod is one running copy of a service.
type pod struct {
	service  string
	name     string
	resource pcommon.Resource
	// requests and gcPauses are the cumulative metrics so far.
	requests, gcPauses int64
	gcSeconds          float64
	memoryBytes        float64
}

func newPods(random *rand.Rand) []*pod {
	var pods []*pod
	for _, service := range []struct {
		name, language, version string
		replicas                int
	}{
		{"frontend", "nodejs", "3.14.1", 3}, {"catalog", "go", "1.22.0", 2}, {"inventory", "go", "0.9.4", 2},
		{"cart", "dotnet", "2.3.0", 2}, {"checkout", "go", "4.1.7", 2}, {"payment", "java", "5.0.2", 3},
		{"shipping", "rust", "1.4.0", 1},
	} {
		replicaSet := fmt.Sprintf("%s-%09x", service.name, random.Uint64()>>28)
		for range service.replicas {
			node := len(pods) % 4
			p := &pod{
				service:     service.name,
				name:        fmt.Sprintf("%s-%05x", replicaSet, random.Uint32()>>12),
				resource:    pcommon.NewResource(),
				memoryBytes: float64(80+random.IntN(300)) * (1 << 20),
			}
			putStrings(p.resource.Attributes(),
				"service.name", service.name, "service.namespace", "shop", "service.version", service.version,
				"deployment.environment.name", "demo", "telemetry.sdk.language", service.language,
				"k8s.cluster.name", "shop-eu", "k8s.namespace.name", "shop", "k8s.deployment.name", service.name,
				"k8s.pod.name", p.name, "k8s.container.name", service.name, "k8s.node.name", fmt.Sprintf("node-%d", node+1),
				"cloud.region", "eu-west-1", "cloud.availability_zone", fmt.Sprintf("eu-west-1%c", 'a'+node%3))
			pods = append(pods, p)
		}
	}
	return pods
}

func putStrings(attributes pcommon.Map, keysAndValues ...string) {
	for i := 0; i < len(keysAndValues); i += 2 {
		attributes.PutStr(keysAndValues[i], keysAndValues[i+1])
	}
}
