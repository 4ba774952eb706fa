#!/bin/sh
# Compiles and runs a class that needs the time zones and the trusted certificates.
set -eu

cat >Main.java <<'EOF'
import java.security.KeyStore;
import java.time.*;
import javax.net.ssl.*;

class Main {
  public static void main(String[] arguments) throws Exception {
    System.out.println(Instant.EPOCH.atZone(ZoneId.of("Asia/Kathmandu")));
    var factory = TrustManagerFactory.getInstance("PKIX");
    factory.init((KeyStore) null);
    var manager = (X509TrustManager) factory.getTrustManagers()[0];
    System.out.println(manager.getAcceptedIssuers().length);
  }
}
EOF
./environment/bin/javac -J-XX:-UsePerfData Main.java
./environment/bin/java -XX:-UsePerfData Main
