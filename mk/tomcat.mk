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
