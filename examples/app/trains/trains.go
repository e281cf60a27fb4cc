// Package trains declares the trains of the app in docs/existing-apps.md and docs/workers.md.
package trains

import "github.com/shunt/shunt/pkg/train"

// The trains. Charge runs in a worker of its own.
var (
	Subscribe = train.Define[Signup, Receipt]("users.subscribe", train.Policy{})
	Charge    = train.Define[Payment, Receipt]("payments.charge", train.Policy{Worker: "payments"})
	All       = train.NewSet(Subscribe, Charge)
)

// Signup is what the app already publishes to its SNS topic.
type Signup struct {
	User  string `json:"user"`
	Cents int64  `json:"cents"`
}

// Payment asks for a charge.
type Payment struct {
	Cents int64 `json:"cents"`
}

// Receipt is a charge that was made.
type Receipt struct {
	ChargeID string `json:"chargeId"`
}
