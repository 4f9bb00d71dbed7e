package workload

import (
	"fmt"
	"math"
	"strconv"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

var serviceNames = []string{
	"gateway", "frontend", "catalog", "checkout", "search", "cart", "payments", "accounts", "inventory", "shipping",
	"pricing", "sessions", "reviews", "media", "notifier", "ledger", "fraud", "tax", "coupons", "returns",
	"warehouse", "routing", "billing", "exports", "imports", "scheduler", "audit", "profiles", "wishlist", "feeds",
	"geocoder", "invoices", "loyalty", "mailer", "partners", "quotas", "reports", "ranker", "support", "webhooks",
}

// style is the kind of log that a service writes.
type style uint8

const (
	plainText style = iota
	accessLog
	businessEvent
	jsonText
)

// styles repeats over the services, whose traffic falls with their place in the list.
var styles = []style{accessLog, plainText, plainText, businessEvent, plainText, accessLog, jsonText, plainText, accessLog, plainText}

// ownKeys is how many attribute keys each service has to itself.
const ownKeys = 5

type service struct {
	name     string
	style    style
	routes   []string
	keys     []string
	messages []string
	// latency is the median of its requests, in milliseconds.
	latency float64
}

type pod struct {
	*service
	resource pcommon.Map
}

// fleet lists each pod as many times as its share of the traffic calls for.
type fleet []*pod

func newFleet(d dice, corpora [][]string) fleet {
	var pods fleet
	textServices := 0
	for rank, name := range serviceNames {
		s := newService(d, name, styles[rank%len(styles)], corpora[textServices%len(corpora)])
		if s.style == plainText {
			textServices++
		}
		version, replicaSet := fmt.Sprintf("%d.%d.%d", 1+d.IntN(4), d.IntN(30), d.IntN(10)), d.hex(10)
		for range 4 + 60/(rank+3) {
			p := &pod{s, newResource(d, name, version, replicaSet)}
			for range 1 + 12/(rank+3) {
				pods = append(pods, p)
			}
		}
	}
	return pods
}

func newService(d dice, name string, logs style, messages []string) *service {
	s := &service{name: name, style: logs, messages: messages, latency: 2 + 80*d.Float64()*d.Float64()}
	for _, noun := range d.Perm(len(nouns))[:4] {
		route := "/api/" + name + "/" + nouns[noun]
		s.routes = append(s.routes, route, route+"/{id}")
	}
	for _, noun := range d.Perm(len(nouns))[:ownKeys] {
		s.keys = append(s.keys, "app."+name+"."+nouns[noun])
	}
	return s
}

func newResource(d dice, name, version, replicaSet string) pcommon.Map {
	node := d.IntN(48)
	resource := pcommon.NewMap()
	resource.PutStr("service.name", name)
	resource.PutStr("service.version", version)
	resource.PutStr("deployment.environment.name", "production")
	resource.PutStr("cloud.availability_zone", "eu-west-1"+string(rune('a'+node%3)))
	resource.PutStr("k8s.cluster.name", "shop-eu")
	resource.PutStr("k8s.namespace.name", "shop-"+name[:1])
	resource.PutStr("k8s.deployment.name", name)
	resource.PutStr("k8s.node.name", fmt.Sprintf("ip-10-20-%d-%d.internal", node%3, 10+node))
	resource.PutStr("k8s.pod.name", name+"-"+replicaSet+"-"+d.text("bcdfghjklmnpqrstvwxz2456789", 5))
	resource.PutStr("k8s.pod.uid", d.uuid())
	return resource
}

// podsPerRequest is how many pods' records an agent has batched into one request.
const podsPerRequest = 12

func (f fleet) some(d dice) []*pod {
	pods := make([]*pod, podsPerRequest)
	for i := range pods {
		pods[i] = pick(d, f)
	}
	return pods
}

// user gives an id whose popularity is skewed, and which does not show its rank.
func (d dice) user() string {
	const scatter = 2_654_435_761
	return "u" + strconv.FormatUint(100_000_000+d.users.Uint64()*scatter%900_000_000, 10)
}

func (s *service) duration(d dice) float64 { return s.latency * math.Exp(0.9*d.NormFloat64()) }

func (d dice) httpStatus() int64 {
	switch roll := d.Float64(); {
	case roll < 0.9:
		return 200
	case roll < 0.985:
		return skewed(d, []int64{201, 204, 304, 404, 400, 401, 429})
	}
	return skewed(d, []int64{500, 503, 502, 504})
}

var methods = []string{"GET", "GET", "GET", "POST", "POST", "PUT", "DELETE"}

// putOwnAttribute adds one of the keys that only this service uses. Each key keeps one type.
func (s *service) putOwnAttribute(d dice, attributes pcommon.Map) {
	switch i := d.IntN(ownKeys); i {
	case 0:
		attributes.PutInt(s.keys[i], int64(d.ExpFloat64()*40))
	case 1:
		attributes.PutBool(s.keys[i], d.chance(0.8))
	case 2:
		attributes.PutDouble(s.keys[i], math.Round(d.Float64()*100)/100)
	default:
		attributes.PutStr(s.keys[i], skewed(d, adjectives))
	}
}
