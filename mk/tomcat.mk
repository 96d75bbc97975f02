# The Tomcat example: `java -jar build/examples/shop.jar`, on JDK 11 or later.

TOMCAT_JARS := /usr/share/java/tomcat10-embed-core.jar /usr/share/java/tomcat10-annotations-api.jar

$(EXAMPLES)/shop.jar: $(wildcard examples/tomcat/*.java)
	@rm -rf $(EXAMPLES)/tomcat && mkdir -p $(EXAMPLES)/tomcat
	$(JAVAC) -g --release 11 -cp $(firstword $(TOMCAT_JARS)) -d $(EXAMPLES)/tomcat $^
	@printf 'Main-Class: ShopServer\nClass-Path:' > $(EXAMPLES)/tomcat.manifest
	@printf ' %s\n ' $(TOMCAT_JARS) | sed '$$d' >> $(EXAMPLES)/tomcat.manifest
	jar --create --file $@ --manifest $(EXAMPLES)/tomcat.manifest -C $(EXAMPLES)/tomcat .

TEST_ALL_PROGRAMS += $(EXAMPLES)/shop.jar
test-e2e: $(EXAMPLES)/shop.jar

# The example for requests: `java -jar build/examples/checkout.jar tomcat|jetty`, on JDK 11 or later.

CHECKOUT_JARS = $(TOMCAT_JARS) /usr/share/java/servlet-api.jar \
	$(patsubst %,/usr/share/java/jetty9-%.jar,server http io util http2-server http2-common http2-hpack)

$(EXAMPLES)/checkout.jar: $(wildcard examples/checkout/*.java examples/tomcat/*.java)
	@rm -rf $(EXAMPLES)/checkout && mkdir -p $(EXAMPLES)/checkout
	$(JAVAC) -g --release 11 -cp $$(printf %s: $(CHECKOUT_JARS)) -d $(EXAMPLES)/checkout $^
	keytool -genkeypair -alias checkout -keyalg EC -dname CN=localhost -validity 3650 \
		-storepass example -keystore $(EXAMPLES)/checkout/keys.p12 2>/dev/null
	@printf 'Main-Class: CheckoutServer\nClass-Path:' > $(EXAMPLES)/checkout.manifest
	@printf ' %s\n ' $(CHECKOUT_JARS) | sed '$$d' >> $(EXAMPLES)/checkout.manifest
	java --module jdk.jartool/sun.tools.jar.Main --create --file $@ \
		--manifest $(EXAMPLES)/checkout.manifest -C $(EXAMPLES)/checkout .

TEST_ALL_PROGRAMS += $(EXAMPLES)/checkout.jar
test-e2e: $(EXAMPLES)/checkout.jar
