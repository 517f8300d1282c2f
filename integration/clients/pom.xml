<?xml version="1.0" encoding="UTF-8"?>
<!-- The Java programs that scripts/install-clients copies into the folder ${clients}. Maven builds nothing here. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>saltgate</groupId>
  <artifactId>clients</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>com.suse.salt</groupId>
      <artifactId>salt-netapi-client</artifactId>
      <version>0.17.0</version>
    </dependency>
    <!-- salt-netapi-client leaves the choice of a websocket library to its user. -->
    <dependency>
      <groupId>org.glassfish.tyrus.bundles</groupId>
      <artifactId>tyrus-standalone-client</artifactId>
      <version>1.22</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
        <configuration>
          <outputDirectory>${clients}/lib</outputDirectory>
          <artifactItems>
            <artifactItem>
              <groupId>org.openapitools</groupId>
              <artifactId>openapi-generator-cli</artifactId>
              <version>7.27.0</version>
              <outputDirectory>${clients}</outputDirectory>
              <destFileName>openapi-generator.jar</destFileName>
            </artifactItem>
          </artifactItems>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
