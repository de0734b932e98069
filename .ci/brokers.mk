# The delivery tests against further brokers, which CI does not run. The Makefile includes this.

.PHONY: brokers

# Needs Debian 12 with its package lists, micromamba, Java and mosquitto_pub.
brokers: collector bin/brokers/ready
	MQTT2OTEL_BROKERS=$(CURDIR)/bin/brokers $(TEST) -tags integration -count=1 -timeout 40m -v $(RECEIVER)/internal/integration -run TestOtherBrokers

# Debian's packages are unpacked and not installed, so that no service starts.
bin/brokers/ready:
	rm -rf $(@D) && mkdir -p $(@D)/debs
	micromamba create --yes --quiet --prefix $(CURDIR)/$(@D)/conda --channel conda-forge rabbitmq-server=4.2.5
	cd $(@D)/debs && apt-get download -qq ejabberd libmqtt-client-java $$( \
		apt-cache depends --recurse --important activemq libmqtt-client-java ejabberd | \
		grep -Ex 'lib.*-java|erlang-.*|libyaml-0-2|libsctp1' | grep -v erlang-base-hipe)
	for deb in $(@D)/debs/*.deb; do dpkg -x $$deb $(@D)/debian; done
	rm -r $(@D)/debs && touch $@
