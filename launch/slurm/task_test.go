package slurm

import (
	"testing"

	"github.com/quern/quern/launch"
)

func TestPlaceSharesOutTheAllocation(t *testing.T) {
	for name, c := range map[string]struct {
		env  map[string]string
		want launch.Placement
	}{
		"by task": {
			map[string]string{"SLURM_GTIDS": "4,5", "SLURM_CPUS_ON_NODE": "64", "SLURM_CPUS_PER_TASK": "4", "SLURM_MEM_PER_CPU": "100"},
			launch.Placement{CPUs: 4, Memory: 400 << 20, Workers: 2},
		},
		"by node": {
			map[string]string{"SLURM_GTIDS": "0,1,2", "SLURM_CPUS_ON_NODE": "24", "SLURM_MEM_PER_NODE": "3000"},
			launch.Placement{CPUs: 8, Memory: 1000 << 20, Workers: 3},
		},
		"overcommitted, with all memory": {
			map[string]string{"SLURM_GTIDS": "0,1", "SLURM_CPUS_ON_NODE": "1", "SLURM_MEM_PER_NODE": "0"},
			launch.Placement{CPUs: 1, Workers: 2},
		},
	} {
		c.env["SLURM_LAUNCH_NODE_IPADDR"], c.want.Coordinator = "fd00::1", "[fd00::1]:7000"
		if got, err := place(":7000", func(name string) string { return c.env[name] }); err != nil || got != c.want {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, c.want)
		}
	}
}
