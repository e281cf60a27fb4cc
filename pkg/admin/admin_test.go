package admin_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/shunt/shunt/internal/testkit"
	"github.com/shunt/shunt/pkg/admin"
	"github.com/shunt/shunt/pkg/internal/testsupport/fakeaws"
	"github.com/shunt/shunt/pkg/internal/testsupport/stacktest"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

func TestABadSettingIsNamedAsItsCallerKnowsIt(t *testing.T) {
	_, err := admin.StackOf(map[string]string{"Table": "t", "QueueUrl": "q", "DeadLetterQueueUrl": "d", "RetentionDays": "x"})
	testkit.Mentions(t, fmt.Sprint(err), `output RetentionDays is "x"`)
	_, err = admin.New(admin.Config{Stack: admin.Stack{Table: "t", QueueURL: "q", DeadLetterQueueURL: "d", Timings: "fast"}})
	refused(t, err, admin.ErrInvalid)
	testkit.Mentions(t, fmt.Sprint(err), `Timings is "fast"`)
}

func TestAResumeReleasesOnlyOneSecondsWorthAtOnce(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		s.Deploy(stacktest.Script("t", train.Policy{}))
		stack := testkit.Must(admin.StackOf(map[string]string{
			"Table": s.Env["SHUNT_TABLE"], "QueueUrl": fakeaws.URL(fakeaws.JobQueue), "DeadLetterQueueUrl": fakeaws.URL(fakeaws.DeadLetterQueue),
			"ReleaseRate": "2",
		}))
		slow := testkit.Must(admin.New(admin.Config{Stack: stack, AWS: s.AWS}))
		testkit.Must(slow.Pause(t.Context(), "t"))
		s.EnqueueMany("t", "", 10)
		time.Sleep(10 * time.Second)
		testkit.Must(slow.Resume(t.Context(), "t"))
		time.Sleep(5 * time.Second)
		testkit.Equal(t, "jobs that ran", len(testkit.Must(slow.Page(t.Context(), admin.Filter{State: job.Succeeded}, "", 20)).Jobs), 2)
	})
}

func TestAWaitEndsAtOnceIfAnotherJobHasTheID(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		s.Deploy(stacktest.Script("t", train.Policy{}))
		began := time.Now()
		first := job.New("t", 1, job.WithID("x"), job.At(began.Add(time.Hour)))
		testkit.Must(s.Admin.Submit(t.Context(), first))
		_, err := s.Admin.WaitFor(t.Context(), "x", admin.Fingerprint(job.New("t", 2)))
		refused(t, err, admin.ErrIDTaken)
		testkit.Equal(t, "it waited for the other job", time.Since(began) > time.Minute, false)
		testkit.Equal(t, "the first's state", testkit.Must(s.Admin.WaitFor(t.Context(), "x", admin.Fingerprint(first))).State, job.Succeeded)
	})
}

func TestATriageOfJobsThatAreNotDeadIsRefused(t *testing.T) {
	run(t, func(t *testing.T, s *stack) {
		_, err := s.Admin.Triage(t.Context(), admin.Filter{State: job.Succeeded})
		refused(t, err, admin.ErrInvalid)
	})
}
