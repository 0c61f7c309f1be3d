// Package simulation holds azscale to its five promises. From a seed it makes up a story of changes,
// faults and kills, plays it with the real resources against the sandbox in virtual time, and judges
// by the sandbox's record. docs/contributing/simulation.md says how to run it and what it excuses.
package simulation
