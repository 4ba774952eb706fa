import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;

/**
 * Starts interpreters as an executor does. See unpackers.py.
 *
 * <p>Usage: {@code Launch (DIRECTORY PYTHON)...}
 *
 * <p>Prints one line for each: what the process printed, or why Java could not start it.
 */
public final class Launch {
  // An executor leaves the pipe open and silent, so a Python that reads it waits for ever.
  private static final String ON_STANDARD_INPUT = "print(\"hangs in the node's own Python\")\n";

  public static void main(String[] args) throws InterruptedException {
    for (int i = 0; i < args.length; i += 2) {
      System.out.println(attempt(new File(args[i]), args[i + 1]).strip().replaceAll("\\R", " "));
    }
  }

  private static String attempt(File directory, String python) throws InterruptedException {
    ProcessBuilder builder = new ProcessBuilder(python, "-c", "print('started')");
    try {
      Process process = builder.directory(directory).redirectErrorStream(true).start();
      offerProgram(process);
      byte[] output = process.getInputStream().readAllBytes();
      process.waitFor();
      return new String(output, StandardCharsets.UTF_8);
    } catch (IOException error) {
      return error.getMessage();
    }
  }

  private static void offerProgram(Process process) {
    try (OutputStream input = process.getOutputStream()) {
      input.write(ON_STANDARD_INPUT.getBytes(StandardCharsets.UTF_8));
    } catch (IOException ignored) {
      // It has already ended.
    }
  }
}
