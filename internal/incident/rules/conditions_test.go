package rules

func init() {
	down := thrice(0, "available_controller.go:1", "v1.a.io failed with: failing or missing response from https://192.0.2.7")
	explains("an aggregated API", "aggregated-api v1.a.io!", down, "an API that is out")
	when("its errors are not the server's", "aggregated-api v1.a.io, server-errors!", down, symptoms["errors"].log)
	when("a line that does not name it", "aggregated-api v1.a.io", down,
		klog(1000, "available_controller.go:1", `"failed" err="failed with: failing or missing response from https://192.0.2.7"`))

	encrypted := thrice(0, "status.go:1", `unable to transform key "/registry/pods/shop/a": no matching prefix found`)
	explains("a failed decryption", "decryption pods!", encrypted, "errors", "a failing cache")
	when("a failed decryption explains failed checks", "decryption pods!", encrypted, encrypted, encrypted, encrypted, symptoms["failed checks"].log)
	when("a failing cache explains failed checks", "watch-cache", symptoms["a failing cache"].log, symptoms["failed checks"].log)
	when("checks fail while a server starts", "", klog(0, "server.go:1", "Version: v1.34.3"), symptoms["failed checks"].log)
	when("an expired certificate", "condition!", thrice(0, "authentication.go:1", `"Unable to authenticate the request" err="x509: certificate has expired or is not yet valid"`))
	when("an object that is too large", "request-too-large batch", call{user: "batch", verb: "create", status: 500, message: "etcdserver: request is too large"}.times(20, 100))
}
