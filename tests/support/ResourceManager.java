import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.*;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.ipc.YarnRPC;
import org.apache.hadoop.yarn.util.Records;

/**
 * Stands in for YARN's ResourceManager while a command runs. It copies each resource of a
 * submitted application to DIRECTORY/TYPE/NAME, and then rejects the application.
 *
 * <p>Usage: ResourceManager DIRECTORY COMMAND...
 */
public class ResourceManager {
  public static void main(String[] arguments) throws Exception {
    YarnConfiguration settings = new YarnConfiguration();
    Object protocol =
        Proxy.newProxyInstance(
            ApplicationClientProtocol.class.getClassLoader(),
            new Class<?>[] {ApplicationClientProtocol.class},
            (self, method, values) -> answer(values[0], Path.of(arguments[0])));
    InetSocketAddress address = new InetSocketAddress("127.0.0.1", 8032);
    YarnRPC.create(settings)
        .getServer(ApplicationClientProtocol.class, protocol, address, settings, null, 1)
        .start();
    List<String> command = List.of(arguments).subList(1, arguments.length);
    System.exit(new ProcessBuilder(command).inheritIO().start().waitFor());
  }

  private static Object answer(Object request, Path directory) throws Exception {
    if (request instanceof GetNewApplicationRequest) {
      return GetNewApplicationResponse.newInstance(
          ApplicationId.newInstance(1, 1), Resource.newInstance(1, 1), Resource.newInstance(9999, 9));
    }
    if (request instanceof GetClusterMetricsRequest) {
      return GetClusterMetricsResponse.newInstance(Records.newRecord(YarnClusterMetrics.class));
    }
    if (request instanceof GetAllResourceTypeInfoRequest) {
      return GetAllResourceTypeInfoResponse.newInstance();
    }
    if (request instanceof SubmitApplicationRequest submitted) {
      ContainerLaunchContext master = submitted.getApplicationSubmissionContext().getAMContainerSpec();
      for (var entry : master.getLocalResources().entrySet()) {
        Path copy = directory.resolve(entry.getValue().getType().name()).resolve(entry.getKey());
        Files.createDirectories(copy.getParent());
        Files.copy(Path.of(entry.getValue().getResource().getFile()), copy);
      }
    }
    throw new YarnException("this ResourceManager runs nothing");
  }
}
