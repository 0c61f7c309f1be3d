package graph

import "slices"

// Tangles returns the groups of vertices that all lead to each other, each in the order of the configuration.
func (g *Graph) Tangles() [][]*Vertex {
	t := tarjan{order: map[*Vertex]int{}, group: map[*Vertex]int{}}
	for _, vertex := range g.Vertices {
		if t.order[vertex] == 0 {
			t.visit(vertex)
		}
	}
	var tangles [][]*Vertex
	position := map[int]int{}
	for _, vertex := range g.Vertices {
		group := t.group[vertex]
		if !slices.ContainsFunc(vertex.Edges, func(e *Edge) bool { return t.group[e.To] == group }) {
			continue
		}
		if _, found := position[group]; !found {
			position[group], tangles = len(tangles), append(tangles, nil)
		}
		tangles[position[group]] = append(tangles[position[group]], vertex)
	}
	return tangles
}

// tarjan finds strongly connected components. A vertex that has an order and no group is on the stack.
type tarjan struct {
	order, group map[*Vertex]int
	stack        []*Vertex
}

func (t *tarjan) visit(v *Vertex) (lowest int) {
	lowest = len(t.order) + 1
	t.order[v] = lowest
	height := len(t.stack)
	t.stack = append(t.stack, v)
	for _, edge := range v.Edges {
		if t.order[edge.To] == 0 {
			lowest = min(lowest, t.visit(edge.To))
		} else if t.group[edge.To] == 0 {
			lowest = min(lowest, t.order[edge.To])
		}
	}
	if lowest == t.order[v] {
		for _, member := range t.stack[height:] {
			t.group[member] = lowest
		}
		t.stack = t.stack[:height]
	}
	return lowest
}

// Path returns a shortest run of one or more edges from start to a vertex that is wanted, or nil.
// It takes only the edges that are allowed.
func Path(start *Vertex, wanted func(*Vertex) bool, allowed func(*Edge) bool) []*Edge {
	reachedBy := map[*Vertex]*Edge{start: nil}
	for queue := []*Vertex{start}; len(queue) > 0; queue = queue[1:] {
		for _, edge := range queue[0].Edges {
			if !allowed(edge) {
				continue
			}
			if wanted(edge.To) {
				var path []*Edge
				for ; edge != nil; edge = reachedBy[edge.From] {
					path = append(path, edge)
				}
				slices.Reverse(path)
				return path
			}
			if _, seen := reachedBy[edge.To]; !seen {
				reachedBy[edge.To], queue = edge, append(queue, edge.To)
			}
		}
	}
	return nil
}

// AnyEdge allows every edge.
func AnyEdge(*Edge) bool { return true }
