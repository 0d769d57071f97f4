# `sam build` makes build-FUNCTION, in the checkout, for each function that is a zip.
INGRESS = Authorizer Connect Disconnect Message Api Feedback Provision
WORKER = Worker Sweeper Migrate
BUNDLE ?= tools/within run python -m benchside_infra.bundle

$(INGRESS:%=build-%):
	$(BUNDLE) ingress "$(ARTIFACTS_DIR)"

$(WORKER:%=build-%):
	$(BUNDLE) worker "$(ARTIFACTS_DIR)"
