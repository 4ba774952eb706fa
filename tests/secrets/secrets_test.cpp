#include "secrets/secrets.hpp"

#include "support/scratch.hpp"

namespace envpack::test {

TEST(Urls, LoseEveryFormOfCredential) {
  for (const std::string url :
       {"https://user:secret@host/chan/a.conda", "https://a-token-of-20-letters@host/chan/a.conda",
        "https://user:se@cr/et@host/chan/a.conda", "https://user:sec/ret@host/chan/a.conda",
        "https://user:se?cret@host/chan/a.conda", "https://host/t/tk-secret/chan/a.conda",
        "https://host/chan/a.conda?sig=secret",
        "https://host/chan/a.conda?X-Amz-Credential=a&X-Amz-Signature=b"}) {
    EXPECT_EQ(secrets::without_credentials("+" + url + " next"), "+https://host/chan/a.conda next")
        << url;
    EXPECT_TRUE(secrets::has_credential_url(url)) << url;
  }
}

TEST(Urls, KeepTheRestOfAQueryAndOfAList) {
  EXPECT_EQ(secrets::without_credentials("https://h/a?token=x&id=1&api_key=y&b=2#top"),
            "https://h/a?id=1&b=2#top");
  EXPECT_EQ(secrets::without_credentials("redis://a:1,redis://:pw@b:2"), "redis://a:1,redis://b:2");
}

TEST(Urls, ThatHoldNoneAreLeftAlone) {
  for (const std::string url :
       {"https://host:8443/a/b.git@v1", "ssh://git@host/a.git", "https://host/a::b-1-0",
        "https://host/t?id=1", "https://discuss.example.org/t/a-title/123", "http://[::1]:80/a@b",
        "abfss://a-rather-long-container@account.example.net/a",
        "https://host/a?mail=me@example.org"}) {
    EXPECT_EQ(secrets::without_credentials(url), url);
  }
  for (const char* url : {"https://me@host/a", "https://${USER}:${TOKEN}@host/a"})
    EXPECT_FALSE(secrets::has_credential_url(url)) << url;
}

TEST(Variables, LookSecretByNameOrByShape) {
  const std::pair<const char*, std::string> cases[] = {{"API_TOKEN", "x"},
                                                       {"PGPASSWORD", "x"},
                                                       {"aws_secret_access_key", "/abc+def"},
                                                       {"DB", "postgresql://me:pw@db/a"},
                                                       {"DB", "Server=db;Password=x"},
                                                       {"JAVA_OPTS", "-Xmx1g -Dapi.key=x"},
                                                       {"A", "ghp_" + std::string(30, '1')},
                                                       {"A", "-----BEGIN RSA PRIVATE KEY-----"}};
  for (const auto& [name, value] : cases) EXPECT_TRUE(secrets::looks_secret(name, value)) << name;
}

TEST(Variables, ThatAreSwitchesOrPlacesDoNot) {
  const std::pair<const char*, const char*> cases[] = {
      {"TOKENIZERS_PARALLELISM", "4"},
      {"USE_AUTH", "true"},
      {"API_TOKEN", ""},
      {"KEYBOARD", "us"},
      {"GOOGLE_APPLICATION_CREDENTIALS", "/etc/key.json"},
      {"TOKEN_URL", "https://host/token"},
      {"CFLAGS", "-O2 -march=nocona"},
      {"MODEL", "sk-learn"}};
  for (const auto& [name, value] : cases) EXPECT_FALSE(secrets::looks_secret(name, value)) << name;
}

TEST(Paths, ArePrivateFromTheirFirstSuchName) {
  EXPECT_EQ(secrets::private_part_of("src/a/.git/config"), "src/a/.git");
  EXPECT_EQ(secrets::private_part_of("etc/pip.conf"), "etc/pip.conf");
  EXPECT_EQ(secrets::private_part_of(".config/gcloud/a.db"), ".config/gcloud");
  for (const char* path :
       {".gitignore", "lib/.environment", "bin/env", "share/.config/a", "a.envy"})
    EXPECT_EQ(secrets::private_part_of(path), "") << path;
}

}  // namespace envpack::test
