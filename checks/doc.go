// Package checks holds Shunt to tools that are not its own: cfn-lint and the SAM transform, asl-validator and moto's
// Step Functions, AWS's runtime interface emulator, a JSON Schema validator, and the SDKs for Python and Node.
//
// Run `npm ci && go test .` here, with the programs that docs/development.md lists on the PATH. A check whose program is
// missing is skipped, unless CI=true.
package checks
